import type { Scene } from "./scene.js";
import { DAY_MS } from "./values.js";

const IMPORT_MESSAGES = 1000;

let idsGiven = 0;

/** Messages for `import` with new ids, a millisecond apart, of which the first was sent that many days ago. */
export function pastMessages(from: string, texts: string[], ageDays = 10) {
  const firstAt = Date.now() - ageDays * DAY_MS;
  return texts.map((text, index) => ({ id: `past${++idsGiven}`, from, at: firstAt + index, text }));
}

/** Imports the messages in as few requests as it takes. */
export async function importAll(scene: Scene, chat: string, messages: object[], fields?: object): Promise<void> {
  for (let start = 0; start < messages.length; start += IMPORT_MESSAGES) {
    await scene.admin.must("import", { chat, messages: messages.slice(start, start + IMPORT_MESSAGES), ...fields });
  }
}
