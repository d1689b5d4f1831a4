import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Upper bounds for a saturated machine. Tests wait for conditions, so a healthy run is far quicker.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 40_000, interval: 50 } },
  },
});
