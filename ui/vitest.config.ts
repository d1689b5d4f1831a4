import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/*.test.ts"],
    // Upper bounds for a saturated machine. Tests wait for conditions, so a healthy run is far quicker.
    testTimeout: 180_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 40_000, interval: 50 } },
    // Each worker keeps a browser busy.
    maxWorkers: 2,
    minWorkers: 1,
  },
});
