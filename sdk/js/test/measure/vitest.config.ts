import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/measure/scale.ts", "test/measure/files.ts"],
    fileParallelism: false,
    testTimeout: 600_000,
    disableConsoleIntercept: true,
    poolOptions: { forks: { execArgv: ["--expose-gc"] } },
  },
});
