import type { Live, Message, MessageWindow } from "../api.js";
import { checkWhole } from "../core/check.js";
import { PAGE_MESSAGES } from "../core/records.js";
import { OFFLINE } from "../engine/port.js";
import { errorOf } from "../errors.js";
import type { Parts } from "./chat.js";
import { memo, steady, whileSubscribed } from "./live.js";
import { Quote } from "./span.js";
import { Window } from "./window.js";

/** What a window shows, with the outbox laid over it. */
export function messagesIn({ presenter }: Parts, chat: string, window: () => Window | undefined): () => Message[] {
  return memo(
    () => [
      window()?.messages,
      window()?.hasNewer,
      window()?.chat.record,
      presenter.index.outgoing(chat).version,
      presenter.pieces,
    ],
    () => {
      const open = window();
      return open ? presenter.messages(chat, open.messages, !open.hasNewer) : [];
    },
  );
}

export function makeWindow(parts: Parts, chat: string, around: number | undefined): MessageWindow {
  const { replica, shown } = parts;
  const { subscriptions } = replica;
  let place = around;
  let current: Window | undefined;
  /** The window that `moveTo` is loading out of sight. */
  let next: Window | undefined;

  function openAt(target: number | undefined, mayOpenNearby: boolean): Window {
    return Object.assign(new Window(shown.open(chat), shown), { mayOpenNearby }).openAt(target);
  }

  const counted = whileSubscribed(() => {
    current = openAt(place, true);
    return () => {
      place = (next ?? current)?.place;
      current?.close();
      next?.close();
      current = next = undefined;
    };
  });

  async function moveTo(seq?: number): Promise<void> {
    if (seq !== undefined) checkWhole("seq", seq);
    place = seq;
    if (!current) return;
    next?.close();
    const window = (next = openAt(seq, false));
    subscriptions.notify();
    await window.loaded();
    await replica.inTurn(() => {
      if (next !== window) return;
      next = undefined;
      if (window.lacksTarget) {
        window.close();
        throw window.failure ?? errorOf(OFFLINE);
      }
      current?.close();
      current = Object.assign(window, { mayOpenNearby: true });
    });
  }

  const pagingNow = () => ({
    hasOlder: !!current?.hasOlder,
    hasNewer: !!current?.hasNewer,
    loading: !current || current.loading || current.pagings > 0 || !!next,
  });
  return {
    messages: subscriptions.live(
      messagesIn(parts, chat, () => current),
      counted,
    ),
    paging: subscriptions.live(steady(pagingNow), counted),
    loadOlder: async (count = PAGE_MESSAGES) => current?.page(count, true),
    loadNewer: async (count = PAGE_MESSAGES) => current?.page(count, false),
    moveTo,
  };
}

export function makeQuote({ replica, presenter, shown }: Parts, chat: string, seq: number): Live<Message | undefined> {
  const counted = whileSubscribed(() => {
    const quote = new Quote(shown.open(chat), shown).open(seq, seq);
    return () => quote.close();
  });
  return replica.subscriptions.live(() => {
    const stored = replica.openChats.get(chat)?.message(seq);
    return stored && presenter.messages(chat, [stored], false)[0];
  }, counted);
}
