import type { Frame, Server } from "../../harness/index.js";
import { expectSearchToMatchHistory } from "./plain-search.js";
import { callerOn } from "./search.js";
import { range } from "./values.js";

/** Sends, edits and recalls from "writer" to "reader", which a test interrupts. */
export class Traffic {
  private rounds = 0;

  /** Begins another 600 messages, with edits and recalls of early ones. It returns while they are under way. */
  async begin(server: Server): Promise<void> {
    const round = ++this.rounds;
    const chat = "user:reader";
    const frames = range(1, 600).flatMap((n): Frame[] => {
      const send = { type: "send", chat, text: `sent round${round} tag${n % 50}` };
      if (n % 10 === 0) return [send, { type: "edit", chat, seq: n / 2, text: `edited round${round} tag${n % 50}` }];
      return n % 25 === 1 ? [send, { type: "recall", chat, seq: Math.ceil(n / 2) + round }] : [send];
    });
    const writer = await server.connect("writer");
    frames.forEach((frame, index) => writer.send({ id: `${round} ${index}`, ...frame }));
    await writer.until(() => writer.answers.length >= frames.length / 2);
  }

  /** Requires that the index has all that the store has of it. */
  async expectNoGap(server: Server): Promise<void> {
    const texts = ["sent", "edited", `sent round${this.rounds}`, '"tag7"', "round1"];
    await expectSearchToMatchHistory(callerOn(server, "reader"), texts);
  }
}
