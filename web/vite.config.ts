import { readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vite";
import { shipLicences } from "../ui/licences";

const WORKER = "service-worker";
const CONSOLE = "admin";
const BUNDLED_PACKAGES = ["preact", "@preact/signals", "lucide-preact", "@fontsource-variable/inter"];

/** Tells the service worker which hashed files make up this build of the chat. It keeps none of the console's own. */
function listAssetsForWorker(): Plugin {
  return {
    name: "list-assets-for-worker",
    enforce: "post",
    generateBundle(_options, bundle) {
      const assets = Object.keys(bundle).filter(
        (name) => name.startsWith("assets/") && !name.startsWith(`assets/${CONSOLE}-`),
      );
      const worker = bundle[`${WORKER}.js`];
      if (worker?.type !== "chunk") this.error("the service worker was not built");
      worker.code = `const BUILD_ASSETS=${JSON.stringify(assets.map((name) => `/${name}`))};${worker.code}`;
    },
  };
}

/** The server serves the kit's script beside the app, for other pages to load. */
function shipKit(): Plugin {
  return {
    name: "ship-kit",
    generateBundle() {
      const source = readFileSync(new URL("../ui/dist/bida-ui.js", import.meta.url));
      this.emitFile({ type: "asset", fileName: "bida-ui.js", source });
    },
  };
}

export default defineConfig({
  plugins: [listAssetsForWorker(), shipLicences(BUNDLED_PACKAGES), shipKit()],
  build: {
    target: "es2022",
    // The Content-Security-Policy allows nothing inline.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    rollupOptions: {
      input: { index: "index.html", [CONSOLE]: "admin.html", [WORKER]: `worker/${WORKER}.ts` },
      output: {
        entryFileNames: ({ name }) => (name === WORKER ? "[name].js" : "assets/[name]-[hash].js"),
        chunkFileNames: "assets/shared-[hash].js",
      },
    },
  },
});
