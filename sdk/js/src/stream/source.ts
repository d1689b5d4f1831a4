/** Reads each kind of source that `chat.stream` takes. */

import type { StreamSource, StreamWriter } from "../api.js";
import { invalid } from "../errors.js";

export interface Reading {
  /** Writes the pieces until the source ends, or until it or the writer throws. */
  run(writer: StreamWriter): Promise<void> | void;
  /** Tells the source that nothing more will be read. */
  stop?(): unknown;
}

type Result = { done?: boolean; value?: string };

function pulling(next: () => Result | Promise<Result>, stop: () => unknown): Reading {
  return {
    stop,
    async run(writer) {
      for (let result = await next(); !result.done; result = await next()) writer.write(result.value as string);
    },
  };
}

export function openSource(source: StreamSource): Reading {
  if (typeof source === "function") return { run: source };
  // Not every browser can iterate over a ReadableStream, and only its reader can cancel a read that is under way.
  if (typeof source === "object" && source && "getReader" in source) {
    const reader = source.getReader();
    return pulling(
      () => reader.read(),
      () => reader.cancel(),
    );
  }
  const methods = Object(source) as Record<symbol | string, (() => AsyncIterator<string>) | undefined>;
  // Hermes has no such symbol, and Babel's generators use this name in its place.
  const iterator = (methods[Symbol.asyncIterator ?? "@@asyncIterator"] ?? methods[Symbol.iterator])?.call(source);
  if (!iterator) throw invalid("source must be an iterable of strings, a ReadableStream or a function");
  return pulling(
    () => iterator.next(),
    () => iterator.return?.(),
  );
}
