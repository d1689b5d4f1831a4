import type { Chat, ChatMember, Client, Live, Message } from "../api.js";
import { checkWhole } from "../core/check.js";
import { chatKey, isLarge, PAGE_MESSAGES } from "../core/records.js";
import type { Attachment } from "../protocol.js";
import type { PieceBudget } from "../stream/pieces.js";
import { writeStream } from "../stream/write.js";
import { TYPING_EVERY_MS } from "../tuning.js";
import type { LocalFiles } from "./local-files.js";
import { memo, steady, whileSubscribed } from "./live.js";
import { makeWindow, messagesIn } from "./message-window.js";
import type { Presenter } from "./presenter.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";
import type { Shown } from "./shown.js";

/** The parts of one client. */
export interface Parts {
  replica: Replica;
  session: Session;
  presenter: Presenter;
  locals: LocalFiles;
  shown: Shown;
}

export function makeChat(
  parts: Parts,
  client: Client,
  budget: PieceBudget,
  chat: string,
  quote: (seq: number) => Live<Message | undefined>,
): Chat {
  const { replica, session, presenter, shown } = parts;
  const { write, user } = client;
  let typedAt = -Infinity;

  async function markRead(seq?: number): Promise<void> {
    const { lastSeq = 0, readSeq = 0 } = presenter.summary(chat) ?? {};
    if ((seq ?? lastSeq) > readSeq) await write({ type: "read", chat, seq: seq ?? lastSeq });
  }

  /** The newest message may be one's own, whose `ok` has come ahead of its event. */
  function newestSeq(): number {
    let seq = replica.resident.get(chatKey(chat))?.lastSeq ?? 0;
    for (const { sent } of presenter.index.outgoing(chat).sends.values()) seq = Math.max(seq, sent?.seq ?? 0);
    return seq;
  }

  return {
    id: chat,
    ...liveValues(parts, chat),
    window: ({ around } = {}) => makeWindow(parts, chat, around === undefined ? around : checkWhole("around", around)),
    message: (seq) => quote(checkWhole("seq", seq)),
    loadOlder: (count = PAGE_MESSAGES) => shown.tail(chat).loadOlder(count),
    send(message) {
      // The message itself ends the typing, so the next keystroke starts it anew.
      typedAt = -Infinity;
      return write({ ...message, files: message.files as Attachment[] | undefined, type: "send", chat });
    },
    stream: (source, options) => writeStream(client, budget, chat, source, options),
    edit: (seq, content) => write({ ...content, type: "edit", chat, seq }),
    recall: (seq) => write({ type: "recall", chat, seq }),
    react: (seq, emoji, on = true) => write({ type: "react", chat, seq, emoji, on }),
    pin: (seq, on = true) => write({ type: "pin", chat, seq, on }),
    report: (seq, reason) => write({ type: "report", chat, seq, reason }),
    markRead(seq) {
      const marked = markRead(seq);
      marked.catch(() => {});
      return marked;
    },
    clear: (seq = newestSeq()) => write({ type: "clear", chat, seq }),
    mute: (on = true) => write({ type: "mute", chat, on }),
    addMembers: (members) => write({ type: "group.add", chat, members }),
    removeMembers: (members) => write({ type: "group.remove", chat, members }),
    leave: () => write({ type: "group.remove", chat, members: [user] }),
    update: (details) => write({ ...details, type: "group.update", chat }),
    setRole: (member, role) => write({ type: "group.role", chat, user: member, role }),
    keep: (forMs) => write({ type: "keep", chat, forMs }),
    deleteGroup: () => write({ type: "group.delete", chat }),
    setTyping(on = true) {
      const now = performance.now();
      if (on ? now - typedAt < TYPING_EVERY_MS : typedAt === -Infinity) return;
      typedAt = on ? now : -Infinity;
      session.tell({ type: "typing", chat, on });
    },
  };
}

function liveValues(parts: Parts, chat: string): Pick<Chat, "summary" | "messages" | "paging" | "members" | "typing"> {
  const { replica, session, presenter, shown } = parts;
  const { resident, subscriptions } = replica;
  // A chat stays open for a while without subscribers, so the engine would not otherwise learn that the app is back.
  const used = whileSubscribed(() => {
    if (isLarge(resident, shown.open(chat).record?.memberCount)) session.tell({ type: "used", chat });
    return () => {};
  });
  const counted = (change: number) => {
    shown.open(chat).users += change;
    used(change);
  };
  const countedReader = (change: number) => {
    const open = shown.open(chat);
    open.tailReaders += change;
    if (open.tail?.streaming.length) shown.tell();
    counted(change);
  };
  const messages = messagesIn(parts, chat, () => shown.tail(chat));
  const paging = steady(() => {
    const { hasOlder, loading, pagings } = shown.tail(chat);
    return { hasOlder, loading: loading || pagings > 0 };
  });
  let shownMembers: ChatMember[] = [];
  const members = memo(
    () => [shown.open(chat).members, shown.open(chat).record?.moderators, presenter.index.outgoing(chat).version],
    () => (shownMembers = presenter.members(chat, shown.open(chat).members, shownMembers)),
  );
  const typing = memo(
    () => [replica.moment],
    () => replica.moment.typing.flatMap((typist) => (typist.chat === chat ? typist.user : [])).sort(),
  );
  return {
    summary: subscriptions.live(() => presenter.summary(chat)),
    messages: subscriptions.live(messages, countedReader),
    paging: subscriptions.live(paging, counted),
    members: subscriptions.live(members, counted),
    typing: subscriptions.live(typing),
  };
}
