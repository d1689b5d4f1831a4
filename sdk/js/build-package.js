// Builds everything that the package `bida` holds into dist/: the SDK, and the UI kit as dist/ui.
// With --if-missing it leaves a finished build alone, since npm prepares a git dependency twice.

import { execSync } from "node:child_process";
import { cpSync, existsSync, rmSync } from "node:fs";

const root = new URL("../../", import.meta.url);
const builtKit = new URL("ui/dist/package/", root);
const packagedKit = new URL("dist/ui/", import.meta.url);

if (!process.argv.includes("--if-missing") || !existsSync(packagedKit)) {
  rmSync(packagedKit, { recursive: true, force: true });
  for (const workspace of ["sdk/js", "ui"]) {
    // The standard output of `npm pack` is the tarball's name, which scripts read.
    execSync(`npm run build --workspace ${workspace}`, {
      cwd: root,
      stdio: ["ignore", process.stderr, process.stderr],
    });
  }
  cpSync(builtKit, packagedKit, { recursive: true });
}
