import type { Frame } from "../../harness/index.js";

export const KIB = 1024;
export const MIB = 1024 * KIB;
export const DAY_MS = 86_400_000;

/** The cursor of a device that has saved nothing. */
export const START = { pos: 0, at: 0 };

/** The integers from `first` to `last`, both included. */
export const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

/** "m1", "m2"…: texts that show their order. */
export const numbered = (first: number, last: number) => range(first, last).map((n) => `m${n}`);

export const pluck = (items: any[], field: string) => items.map((item) => item[field]);

export const ofType = (frames: Frame[], type: string) => frames.filter((frame) => frame.type === type);

export const cursorOf = (event: any) => ({ pos: event.pos, at: event.at });

/** An event without `pos` and `at`, which differ from run to run. */
export const withoutCursor = ({ pos, at, ...rest }: any) => rest;

/** `send` frames whose ids are their texts. */
export const sendFrames = (chat: string, texts: string[]) =>
  texts.map((text) => ({ type: "send", id: text, chat, text }));

/** What `toMatchObject` looks for in a `bye`. */
export const bye = (code: string, retry: boolean) => ({ type: "bye", code, retry });
