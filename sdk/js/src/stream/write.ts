/** Writes a streamed reply from its `send` to its closing `edit`. */

import type { Chat, Client, Queued, StreamOptions, StreamSource } from "../api.js";
import { byteLength, checkId } from "../core/check.js";
import { cutId, endId } from "../core/stream-ends.js";
import { CLOSED } from "../engine/port.js";
import { errorOf, type Failure } from "../errors.js";
import { isRejection, Pieces, type PieceBudget } from "./pieces.js";
import { openSource } from "./source.js";
import { StreamText } from "./text.js";

const ignore = () => {};

export async function writeStream(
  client: Client,
  budget: PieceBudget,
  chat: string,
  source: StreamSource,
  { id = client.newId(), placeholder, replyTo, mentions, data }: StreamOptions = {},
): ReturnType<Chat["stream"]> {
  const reading = openSource(source);
  let pieces: Pieces | undefined;
  let unsubscribe = ignore;
  /** Why the source is read no further. */
  let ending: { error: unknown } | undefined;
  let wake = ignore;
  const ended = new Promise<void>((resolve) => (wake = resolve));
  function end(error: unknown): void {
    if (ending) return;
    ending = { error };
    wake();
    // A generator that is waiting for its next piece takes this only afterwards, so it is not awaited.
    Promise.resolve().then(reading.stop).catch(ignore);
  }
  /** Set if the server has refused a write or a piece. Unless that was the app's check, the message cannot be closed either. */
  let refusal: Failure | undefined;
  const refuse = (failure: Failure) => end(errorOf((refusal ??= failure)));

  try {
    checkId("id, with the prefix of its closing edit,", endId(id), client.limits);
    const send = { type: "send", id, chat, text: placeholder || undefined, replyTo, mentions, data } as const;
    const { stored } = await client.write({ ...send, streaming: true });
    const text = new StreamText(client.limits.contentBytes - (data ? byteLength(JSON.stringify(data)) : 0));
    stored.then(({ seq }) => {
      if (!ending) pieces = new Pieces(client, budget, { chat, seq }, text, refuse);
    }, refuse);
    let wasOnline = true;
    unsubscribe = client.status.subscribe(({ state, reason = CLOSED }) => {
      if (state === "stopped") refuse(reason);
      // The pieces that were skipped meanwhile need not wait for the source's next.
      if (state === "online" && !wasOnline) pieces?.changed();
      wasOnline = state === "online";
    });

    let isComplete = false;
    function write(piece: string): void {
      if (isComplete) return;
      try {
        if (!ending) text.add(piece);
      } catch (error) {
        end(error);
      }
      if (ending) throw ending.error;
      if (piece) pieces?.changed();
    }
    const read = async () => {
      await reading.run({ write });
      text.finish();
      isComplete = true;
    };
    await Promise.race([read().catch(end), ended]);

    // A refused beginning has nothing that the app could try again.
    const { seq, at } = await stored.catch(async (error: unknown) => {
      await client.discard(id).catch(ignore);
      throw error;
    });
    pieces?.stop();
    if (refusal && !isRejection(refusal)) throw errorOf(refusal);
    const target = { chat, seq, sentAt: at };
    const edit = { ...target, type: "edit", text: text.value || undefined, mentions, data, baseRev: 0 } as const;
    const wasCut = !!refusal;
    const cut = () => ({ ...edit, text: pieces?.accepted || undefined, interrupted: true });
    /** The check may reject text that no piece had. The message then ends with what it did accept, or else times out. */
    const cutIfRejected = (closing: { id: string; stored: Promise<unknown> }) =>
      closing.stored
        .catch(async (failure: Failure) => {
          if (!isRejection(failure)) return;
          await client.discard(closing.id);
          if (wasCut) return;
          const last = await client.write(cut());
          await last.stored.catch(() => client.discard(last.id));
        })
        .catch(ignore);
    if (ending) {
      void cutIfRejected(await client.write({ ...(wasCut ? cut() : edit), id: cutId(id), interrupted: true }));
      throw ending.error;
    }
    const closing = await client.write({ ...(edit.text ? edit : { ...target, type: "recall" }), id: endId(id) });
    const verdict: Queued<"edit">["stored"] = closing.stored.then((ok) => ({ rev: 0, ...ok }));
    verdict.catch(ignore);
    void cutIfRejected(closing);
    return { id: closing.id, seq, stored: verdict };
  } catch (error) {
    end(error);
    throw error;
  } finally {
    pieces?.stop();
    unsubscribe();
  }
}
