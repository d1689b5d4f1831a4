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

/** By chat, the texts that have come back to the start of its draft. */
const restored = new WeakMap<Notes, Map<string, string>>();

/** Puts back the text of a message that was not saved: after those that came back before, and ahead of what was typed since. */
export function restoreDraft(notes: Notes, { chat, text, mentions = [], reply }: Unsaved): void {
  const since = draftOf(notes, chat);
  const byChat = restored.get(notes) ?? new Map<string, string>();
  const lastTime = byChat.get(chat) ?? "";
  const earlier = `${since.text}\n`.startsWith(`${lastTime}\n`) ? lastTime : "";
  const start = [earlier, text].filter(Boolean).join("\n");
  restored.set(notes, byChat.set(chat, start));
  changeDraft(notes, chat, {
    text: [start, since.text.slice(earlier ? earlier.length + 1 : 0)].filter(Boolean).join("\n"),
    mentions: [...mentions, ...(since.mentions ?? [])],
    reply: reply ?? since.reply,
  });
}
