import { REPO_ROOT } from "bida-tests/harness";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const EXAMPLE_DIR = join(REPO_ROOT, "examples/marketplace");
const GUIDE = readFileSync(join(REPO_ROOT, "docs/guide.md"), "utf8");

/** The guide's code blocks, but for its commands. The first line of each is a comment that names its file. */
export const SNIPPETS = [...GUIDE.matchAll(/^```(?:ts|html|css)\n\S+ (\S+).*\n([^]*?)^```/gm)].map(
  ([, file, code]) => ({
    file,
    code,
  }),
);

/** The flags that the guide gives `bida serve` after its data folder, for a shop at this address. */
export function serveFlags(shopUrl: string): string[] {
  const [, flags] = /bida serve --data .*\n([^&]*)&/.exec(GUIDE)!;
  return flags.replaceAll("http://127.0.0.1:3000", shopUrl).match(/[^\s\\]+/g)!;
}
