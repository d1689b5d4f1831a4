import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/*.test.ts"],
    // Upper bounds for a saturated machine. Tests wait for conditions, so a healthy run is far quicker.
    testTimeout: 180_000,
    hookTimeout: 300_000,
    // After a restart of the server, a client may first wait out a back-off of 30 s.
    expect: { poll: { timeout: 60_000, interval: 50 } },
    // Each worker keeps a browser busy.
    maxWorkers: 2,
    minWorkers: 1,
  },
});
