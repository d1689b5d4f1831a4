import type { OutboxCommand } from "../core/steps.js";
import type { Saves } from "../files/saves.js";
import type { Storage } from "../storage/storage.js";
import { HANDOFFS, lockName } from "./notes.js";

/** A tab holds a Web Lock for each file that it is saving, which the browser releases if the tab closes or crashes. */
export function sharedSaves(storage: Storage): Saves {
  const lockOf = (file: string) => `${file} of ${lockName(storage.sharedName as string)}`;

  async function protect<Result>([file, ...others]: string[], work: () => Promise<Result>): Promise<Result> {
    return file ? await navigator.locks.request(lockOf(file), () => protect(others, work)) : work();
  }

  async function isHandedOff(file: string): Promise<boolean> {
    const commands = (await storage.scan({ prefix: HANDOFFS })).map(([, command]) => command as OutboxCommand);
    return commands.some((command) => command.type === "write" && command.files?.some((held) => held.file === file));
  }

  return {
    protect,
    // The lock is checked first, since a tab saves its command before it lets the lock go.
    isUnderWay: async (file) =>
      (await navigator.locks.request(lockOf(file), { ifAvailable: true }, (lock) => !lock)) || isHandedOff(file),
  };
}
