import { readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vite";

const WORKER = "service-worker";
const BUNDLED_PACKAGES = ["preact", "@preact/signals", "lucide-preact", "@fontsource-variable/inter", "idb"];

/** Tells the service worker which hashed files make up this build. */
function listAssetsForWorker(): Plugin {
  return {
    name: "list-assets-for-worker",
    enforce: "post",
    generateBundle(_options, bundle) {
      const assets = Object.keys(bundle).filter((name) => name.startsWith("assets/"));
      const worker = bundle[`${WORKER}.js`];
      if (worker?.type !== "chunk") this.error("the service worker was not built");
      worker.code = `const BUILD_ASSETS=${JSON.stringify(assets.map((name) => `/${name}`))};${worker.code}`;
    },
  };
}

/** The licences of what is bundled ask to travel with it. */
function shipLicences(): Plugin {
  return {
    name: "ship-licences",
    generateBundle() {
      const notices = BUNDLED_PACKAGES.map((name) => {
        return `${name}\n\n${readFileSync(new URL(`../node_modules/${name}/LICENSE`, import.meta.url), "utf8")}`;
      });
      this.emitFile({ type: "asset", fileName: "licenses.txt", source: notices.join("\n\n") });
    },
  };
}

export default defineConfig({
  plugins: [listAssetsForWorker(), shipLicences()],
  build: {
    target: "es2022",
    // The Content-Security-Policy allows nothing inline.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    rollupOptions: {
      input: { index: "index.html", [WORKER]: `worker/${WORKER}.ts` },
      output: { entryFileNames: ({ name }) => (name === WORKER ? "[name].js" : "assets/[name]-[hash].js") },
    },
  },
});
