import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A new empty folder. The caller removes it with `removeDir`. */
export function scratchDir(): string {
  return mkdtempSync(join(tmpdir(), "bida-test-"));
}

export function removeDir(path: string): void {
  rmSync(path, { recursive: true, force: true });
}
