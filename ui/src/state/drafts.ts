import type { Client } from "bida";
import { mentionedUsers } from "../mentions/text";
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

/** Puts a message into the outbox. If that fails, its text goes back in front of whatever has been typed since. */
async function save(client: Client, notes: Notes, id: string, unsaved: Unsaved): Promise<void> {
  const { chat, text, mentions = [], reply } = unsaved;
  try {
    await client
      .chat(chat)
      .send({ id, text: text.trimEnd(), mentions: mentionedUsers(text, mentions), replyTo: reply?.seq });
  } catch (failure) {
    const since = draftOf(notes, chat);
    changeDraft(notes, chat, {
      text: since.text ? `${text}\n${since.text}` : text,
      mentions: [...mentions, ...(since.mentions ?? [])],
      reply: reply ?? since.reply,
    });
    throw failure;
  } finally {
    notes.set("unsaved", id, undefined);
  }
}

/**
 * Sends a chat's draft, and resolves with the message's id once it is in the outbox.
 *
 * The draft empties at once, so that what is typed next is a new message. Saving takes a moment, in which the page may
 * close, so the text is first noted under the id that it will be sent with.
 */
export async function sendDraft(client: Client, notes: Notes, chat: string): Promise<string> {
  const { text, mentions, reply } = draftOf(notes, chat);
  const id = client.newId();
  const unsaved = { chat, text, mentions, reply };
  notes.set("unsaved", id, unsaved);
  changeDraft(notes, chat, { text: "", mentions: undefined, reply: undefined });
  await save(client, notes, id, unsaved);
  return id;
}

/** Finishes the sends that a closed page had begun. One that was saved after all has the same id, and is stored once. */
export function resumeSends(client: Client, notes: Notes): void {
  // A failure has put the text back into its draft, where the user finds it.
  for (const [id, unsaved] of notes.list("unsaved")) save(client, notes, id, unsaved).catch(() => {});
}
