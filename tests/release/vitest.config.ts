// Runs the script that makes a release's server fixtures. README.md has the command.
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["release/*/make-server.ts"], testTimeout: 300_000, hookTimeout: 60_000 },
});
