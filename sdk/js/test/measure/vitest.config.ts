import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/measure/scale.ts"],
    testTimeout: 600_000,
    disableConsoleIntercept: true,
    poolOptions: { forks: { execArgv: ["--expose-gc"] } },
  },
});
