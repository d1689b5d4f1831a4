import type { Chat, Client, Paging } from "../api.js";
import { chatKey, PAGE_MESSAGES } from "../core/records.js";
import { BidaError } from "../errors.js";
import { memo } from "./live.js";
import type { Presenter } from "./presenter.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";
import type { Shown } from "./shown.js";

const TYPING_EVERY_MS = 3000;

/** The parts of one client. */
export interface Parts {
  replica: Replica;
  session: Session;
  presenter: Presenter;
  shown: Shown;
}

export function makeChat(parts: Parts, { write, user }: Client, chat: string): Chat {
  const { session, presenter } = parts;
  let typedAt = -Infinity;

  async function markRead(seq?: number): Promise<void> {
    const { lastSeq = 0, readSeq = 0 } = presenter.summary(chat) ?? {};
    if ((seq ?? lastSeq) > readSeq) await write({ type: "read", chat, seq: seq ?? lastSeq });
  }

  return {
    id: chat,
    ...liveValues(parts, chat),
    loadOlder: (count = PAGE_MESSAGES) => loadOlder(parts, chat, count),
    send(message) {
      // The message itself ends the typing, so the next keystroke starts it anew.
      typedAt = -Infinity;
      return write({ ...message, type: "send", chat });
    },
    edit: (seq, content) => write({ ...content, type: "edit", chat, seq }),
    recall: (seq) => write({ type: "recall", chat, seq }),
    react: (seq, emoji, on = true) => write({ type: "react", chat, seq, emoji, on }),
    markRead(seq) {
      const marked = markRead(seq);
      marked.catch(() => {});
      return marked;
    },
    mute: (on = true) => write({ type: "mute", chat, on }),
    addMembers: (members) => write({ type: "group.add", chat, members }),
    removeMembers: (members) => write({ type: "group.remove", chat, members }),
    leave: () => write({ type: "group.remove", chat, members: [user] }),
    update: (details) => write({ ...details, type: "group.update", chat }),
    setTyping(on = true) {
      const now = performance.now();
      if (on ? now - typedAt < TYPING_EVERY_MS : typedAt === -Infinity) return;
      typedAt = on ? now : -Infinity;
      session.tell({ type: "typing", chat, on });
    },
  } as Chat;
}

function liveValues(parts: Parts, chat: string): Pick<Chat, "summary" | "messages" | "paging" | "members" | "typing"> {
  const { replica, presenter, shown } = parts;
  const { subscriptions } = replica;
  const record = () => replica.resident.get(chatKey(chat));
  const window = () => shown.window(chat);
  const counted = (change: number) => shown.countChatSubscriber(chat, change);
  const messages = memo(
    () => [window(), window().version, record(), presenter.outboxVersion(chat)],
    () => presenter.messages(chat, window().messages()),
  );
  const paging = memo(
    () => [window().size, window().reading, record(), replica.moment],
    () => pagingOf(parts, chat),
  );
  const members = memo(
    () => [window().members],
    () => window().members,
  );
  const typing = memo(
    () => [replica.moment],
    () => replica.moment.typing.flatMap((typist) => (typist.chat === chat ? typist.user : [])).sort(),
  );
  return {
    summary: subscriptions.live(() => presenter.summary(chat)),
    messages: subscriptions.live(messages, counted),
    paging: subscriptions.live(paging, counted),
    members: subscriptions.live(members, counted),
    typing: subscriptions.live(typing),
  };
}

function pagingOf({ replica, shown }: Parts, chat: string): Paging {
  const record = replica.resident.get(chatKey(chat));
  const { size, reading } = shown.window(chat);
  const { state, syncing } = replica.moment.status;
  const hasOlder = !!record && size < record.lastSeq + 1 - record.firstSeq;
  const canLoad = state === "online" && !replica.moment.refusedChats?.includes(chat);
  const firstPageIsComing = record ? hasOlder && size < PAGE_MESSAGES && canLoad : syncing;
  return { hasOlder, loading: reading > 0 || firstPageIsComing };
}

/** From the storage first, and what is not there from the server. */
async function loadOlder(parts: Parts, chat: string, count: number): Promise<void> {
  const { replica, session, shown } = parts;
  if (!Number.isInteger(count) || count < 1) throw new BidaError("invalid", "count must be a whole number above 0");
  const window = shown.window(chat);
  const ask = (messages: number) => {
    window.asked = Math.max(messages, PAGE_MESSAGES);
    shown.tell();
  };
  window.reading++;
  replica.subscriptions.notify();
  let found = 0;
  try {
    found = await replica.read(() => {
      ask(Math.max(window.asked, window.size + count));
      return window.readOlder(count);
    });
    while (found < count && pagingOf(parts, chat).hasOlder) {
      const before = window.size;
      await session.call({
        type: "older",
        chat,
        limit: Math.min(count - found, replica.resident.meta.limits.pageItems),
      });
      // The window shrinks if a pruning was already under way, and then the page is asked for again.
      if (window.size === before) break;
      found += window.size - before;
    }
  } catch (error) {
    if (found <= 0) throw error;
  } finally {
    window.reading--;
    if (!window.reading) ask(window.size);
    replica.subscriptions.notify();
  }
}
