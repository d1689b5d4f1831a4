import { rmSync } from "node:fs";

/** A browser's first start on a saturated machine reads hundreds of megabytes and builds a font cache. */
export const START_TIMEOUT_MS = 120_000;

/** An environment in which a browser keeps its files in `dir`, and leaves the user's desktop session alone. */
export function privateHome(dir: string): Record<string, string | undefined> {
  return {
    HOME: dir,
    XDG_CACHE_HOME: dir,
    XDG_CONFIG_HOME: dir,
    XDG_DATA_HOME: dir,
    XDG_RUNTIME_DIR: dir,
    DBUS_SESSION_BUS_ADDRESS: "disabled:",
    DBUS_SYSTEM_BUS_ADDRESS: "disabled:",
    DISPLAY: undefined,
    WAYLAND_DISPLAY: undefined,
    NO_AT_BRIDGE: "1",
    // Each browser takes this locale for en-US.
    LC_ALL: "C",
  };
}

/** A browser's helper processes may write for a moment after it has ended. */
export function removeHome(dir: string): void {
  rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
}
