import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPO_ROOT, runBida } from "./support/index.js";

const manual = readFileSync(join(REPO_ROOT, "docs/configuration.md"), "utf8");

test("docs/configuration.md has each flag of `bida serve --help` once, with its value and its default", async () => {
  const { stdout } = await runBida(["serve", "--help"]);
  const entries = stdout
    .split("\n\n")
    .find((part) => part.startsWith("Flags:"))!
    .split(/\n {2}(?=-)/)
    .slice(1);
  const inHelp = entries
    .filter((entry) => entry.startsWith("--"))
    .map((entry) => ({
      flag: /^\S+( [A-Z][A-Z:]*(?=\s))?/.exec(entry)![0],
      shownDefault: /\(default: (\S+)\)$/.exec(entry.replace(/\s+/g, " "))?.[1],
    }));
  // A default that --help shows is in backquotes; one in words is the page's own.
  const inManual = [...manual.matchAll(/^\| `(--[^`]+)` \| (?:`([^`]+)` \|)?/gm)].map(([, flag, shownDefault]) => ({
    flag,
    shownDefault,
  }));
  const sorted = (flags: typeof inHelp) => flags.sort((a, b) => a.flag.localeCompare(b.flag));
  expect(inHelp.length).toBeGreaterThan(20);
  expect(sorted(inManual)).toEqual(sorted(inHelp));
});
