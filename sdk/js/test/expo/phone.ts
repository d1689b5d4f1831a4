/** Runs `bida/expo` in Node, with the real JavaScript of expo-sqlite and expo-crypto over stand-ins for native code. */

import { buildSync } from "esbuild";
import { randomFillSync } from "node:crypto";
import { fileURLToPath } from "node:url";
import { WebSocket } from "ws";
import type * as Expo from "../../src/expo/index.js";
import { nativeSqlite } from "./native-sqlite.js";

const { outputFiles } = buildSync({
  entryPoints: [fileURLToPath(new URL("../../src/expo/index.ts", import.meta.url))],
  bundle: true,
  write: false,
  format: "cjs",
  external: ["expo", "expo/*", "expo-asset", "expo-modules-core", "react", "react-native"],
  define: { __DEV__: "false" },
});

/** Like React Native's, and unlike that of `ws`, it does not throw an error that nobody listens for. */
class PhoneSocket extends WebSocket {
  constructor(url: string) {
    super(url);
    this.on("error", () => {});
  }
}

/** `directory` is where expo-sqlite keeps its files by default. */
export function startPhone(directory: string) {
  const sqlite = nativeSqlite(directory);
  const nativeModules: Record<string, unknown> = {
    ExpoSQLite: sqlite,
    ExpoCrypto: { getRandomValues: randomFillSync },
    ExpoCryptoAES: { EncryptionKey: class {}, SealedData: class {} },
  };
  const appStateListeners = new Set<(state: string) => void>();
  const AppState = {
    addEventListener(_type: "change", listener: (state: string) => void) {
      appStateListeners.add(listener);
      return { remove: () => appStateListeners.delete(listener) };
    },
  };
  const packages: Record<string, unknown> = {
    expo: { requireNativeModule: (name: string) => nativeModules[name] },
    "expo-modules-core": { requireNativeModule: (name: string) => nativeModules[name] },
    "react-native": { AppState, Platform: { OS: "ios" } },
    react: { createContext() {}, memo() {} },
  };
  const module = { exports: {} };
  const load = new Function("module", "require", "WebSocket", outputFiles[0].text);
  load(module, (name: string) => packages[name] ?? {}, PhoneSocket);
  return {
    sdk: module.exports as typeof Expo,
    sqlite,
    appStateListeners,
    setAppState: (state: string) => appStateListeners.forEach((listener) => listener(state)),
  };
}
