import type { Draft, Notes, Unsaved } from "./notes";

const EMPTY: Draft = { text: "" };

export function draftOf(notes: Notes, chat: string): Draft {
  return notes.get("draft", chat) ?? EMPTY;
}

export function changeDraft(notes: Notes, chat: string, change: Partial<Draft>): void {
  const draft = { ...draftOf(notes, chat), ...change };
  notes.set("draft", chat, draft.text || draft.reply || draft.edit ? draft : undefined);
}

/** Ends an edit without losing what was typed. Whatever is in neither the original nor `savedText` joins the draft. */
export function leaveEdit(notes: Notes, chat: string, savedText?: string): void {
  const { text, mentions = [], edit } = draftOf(notes, chat);
  if (!edit) return;
  const isTypedOn = savedText !== undefined && edit.text.startsWith(savedText);
  const typed = isTypedOn ? edit.text.slice(savedText.length) : edit.text === edit.original ? "" : edit.text;
  const typedMentions = typed ? (edit.mentions ?? []).filter(({ label }) => label) : [];
  changeDraft(notes, chat, {
    text: [text, typed].filter(Boolean).join("\n"),
    mentions: [...mentions, ...typedMentions],
    edit: undefined,
  });
}

/** Puts the text of a message that was not saved back in front of whatever has been typed since. */
export function restoreDraft(notes: Notes, { chat, text, mentions = [], reply }: Unsaved): void {
  const since = draftOf(notes, chat);
  changeDraft(notes, chat, {
    text: [text, since.text].filter(Boolean).join("\n"),
    mentions: [...mentions, ...(since.mentions ?? [])],
    reply: reply ?? since.reply,
  });
}
