import { REPO_ROOT } from "bida-tests/harness";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const EXAMPLE_DIR = join(REPO_ROOT, "examples/marketplace");
const GUIDE = readFileSync(join(REPO_ROOT, "docs/guide.md"), "utf8");

/** The guide's TypeScript blocks. The first line of each names the file that it is from. */
export const SNIPPETS = [...GUIDE.matchAll(/^```ts\n(.*)\n([^]*?)^```/gm)].map(([, comment, code]) => ({
  file: comment.replace("// ", ""),
  code,
}));

/** The flags that the guide gives `bida serve` after its data folder, for a shop at this address. */
export function serveFlags(shopUrl: string): string[] {
  const [, flags] = /bida serve --data .*\n([^&]*)&/.exec(GUIDE)!;
  return flags.replaceAll("http://127.0.0.1:3000", shopUrl).match(/[^\s\\]+/g)!;
}
