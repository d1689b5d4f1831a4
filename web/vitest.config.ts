import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/*.test.ts"],
    // Upper bounds for a saturated machine. Tests wait for conditions, so a healthy run is far quicker.
    testTimeout: 180_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 40_000, interval: 50 } },
    // Much of the time goes on waiting for the protocol's own timers.
    maxWorkers: 3,
    minWorkers: 1,
  },
});
