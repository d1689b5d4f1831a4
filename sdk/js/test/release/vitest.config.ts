import { defineConfig } from "vitest/config";
import tests from "../../vitest.config.js";

export default defineConfig({
  // Node itself loads the released SDK, as it does in an app.
  test: { ...tests.test, include: ["test/release/make.ts"], server: { deps: { external: [/\/sdk\/js\/dist\//] } } },
});
