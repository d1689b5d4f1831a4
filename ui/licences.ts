import { readFileSync } from "node:fs";
import type { Plugin } from "vite";

/** Writes licenses.txt, since the licences of the bundled packages ask to travel with them. */
export function shipLicences(packages: string[]): Plugin {
  return {
    name: "ship-licences",
    generateBundle() {
      const notices = packages.map((name) => {
        return `${name}\n\n${readFileSync(new URL(`../node_modules/${name}/LICENSE`, import.meta.url), "utf8")}`;
      });
      this.emitFile({ type: "asset", fileName: "licenses.txt", source: notices.join("\n\n") });
    },
  };
}
