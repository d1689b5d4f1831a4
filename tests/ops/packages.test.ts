// What can be checked of the packages quickly and without root. scripts/try-packages installs and runs them.

import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BIDA_BIN, REPO_ROOT } from "../harness/index.js";
import { ownDir } from "./support.js";

const BUILD = dirname(BIDA_BIN);
const run = (program: string, ...args: string[]) => execFileSync(program, args, { encoding: "utf8", stdio: "pipe" });

test("the .deb has the server, its unit and its settings, and names the libraries that it needs", () => {
  const dir = ownDir();
  run("cpack", "--config", join(BUILD, "CPackConfig.cmake"), "-B", dir);
  const deb = join(
    dir,
    readdirSync(dir).find((name) => name.endsWith(".deb"))!,
  );
  const contents = run("dpkg-deb", "--contents", deb);
  for (const path of ["usr/bin/bida", "lib/systemd/system/bida.service", "etc/bida/bida.conf"]) {
    expect(contents).toContain(` ./${path}\n`);
  }
  const depends = run("dpkg-deb", "--field", deb, "Depends");
  for (const name of ["librocksdb", "libpq", "libssl", "libsodium", "adduser"]) expect(depends).toContain(name);
});

test("an app builds on the installed SDK through find_package", () => {
  const dir = ownDir();
  run("cmake", "--install", BUILD, "--component", "sdk", "--prefix", join(dir, "prefix"));
  copyFileSync(join(REPO_ROOT, "tests/ops/app/CMakeLists.txt"), join(dir, "CMakeLists.txt"));
  copyFileSync(join(REPO_ROOT, "examples/bot/main.cpp"), join(dir, "main.cpp"));
  run("cmake", "-G", "Ninja", "-S", dir, "-B", join(dir, "build"), `-DCMAKE_PREFIX_PATH=${join(dir, "prefix")}`);
  run("cmake", "--build", join(dir, "build"));
  expect(readdirSync(join(dir, "build"))).toContain("app");
});
