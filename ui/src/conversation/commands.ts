import type { Message } from "bida";

/** A message that the server has stored, and that can therefore be answered, changed or reacted to. */
export type NumberedMessage = Message & { seq: number };

export function isLive(message: Message): message is NumberedMessage {
  return message.seq !== undefined && !message.recalled;
}

export function canEdit(message: Message): message is NumberedMessage {
  const takesText = message.text !== undefined || Boolean(message.files?.length);
  return isLive(message) && message.mine && takesText && !message.streaming;
}

/** What a row may ask of its conversation. The object keeps its identity, so that unchanged rows are not rendered. */
export interface Commands {
  reply(message: NumberedMessage): void;
  edit(message: NumberedMessage): void;
  recall(message: NumberedMessage): void;
  pin(message: NumberedMessage): void;
  unpin(message: NumberedMessage): void;
  report(message: NumberedMessage): void;
  toggleReaction(message: NumberedMessage, emoji: string): void;
  /** Offers all of the above in a dialog, where there is no room for them beside the message. */
  showMenu(message: NumberedMessage): void;
}

/** What the user may do in a chat. The object keeps its identity while they stay the same. */
export interface Rights {
  /** React, and recall their own messages. Without it they may do nothing. */
  isMember: boolean;
  canWrite: boolean;
  canPin: boolean;
  canRecallAny: boolean;
  canReport: boolean;
}

export function canRecall(message: Message, rights: Rights): boolean {
  return message.mine || rights.canRecallAny;
}

/** Where `seq` is among a window's messages, whose numbers have no holes; -1 if it is not loaded. */
export function indexOfSeq(messages: readonly Message[], seq: number): number {
  const index = seq - (messages[0]?.seq ?? 0);
  return messages[index]?.seq === seq ? index : -1;
}
