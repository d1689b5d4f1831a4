import type { Client } from "bida";
import { mentionedUsers } from "../mentions/text";
import type { Draft, Notes, Unsaved } from "./notes";
import { filesOf, trayOf, type Attachment } from "./tray";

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
function restore(notes: Notes, { chat, text, mentions = [], reply }: Unsaved): void {
  const since = draftOf(notes, chat);
  changeDraft(notes, chat, {
    text: [text, since.text].filter(Boolean).join("\n"),
    mentions: [...mentions, ...(since.mentions ?? [])],
    reply: reply ?? since.reply,
  });
}

/** Puts a message into the outbox. If that fails, its text and its files go back to the draft. */
async function save(
  client: Client,
  notes: Notes,
  id: string,
  unsaved: Unsaved,
  attachments: readonly Attachment[] = [],
) {
  const { chat, text, mentions = [], reply } = unsaved;
  try {
    const files = attachments.length > 0 ? await filesOf(attachments) : undefined;
    await client.chat(chat).send({
      id,
      text: text.trimEnd() || undefined,
      files,
      mentions: mentionedUsers(text, mentions),
      replyTo: reply?.seq,
    });
  } catch (failure) {
    restore(notes, unsaved);
    trayOf(client, chat).putBack(attachments);
    throw failure;
  } finally {
    notes.set("unsaved", id, undefined);
  }
}

/** Held for as long as a page is saving that message's files. */
function lockOf(id: string): string {
  return `bida.ui unsaved ${id}`;
}

/** Files are not in the notes, so until they are in the outbox the browser asks before it leaves the page. */
function guard(id: string, saving: Promise<void>): Promise<void> {
  const ask = (event: Event) => event.preventDefault();
  addEventListener("beforeunload", ask);
  // The caller hears of a failure through `saving` itself.
  navigator.locks.request(lockOf(id), () => saving).catch(() => {});
  return saving.finally(() => removeEventListener("beforeunload", ask));
}

/**
 * Sends a chat's draft, and resolves with the message's id once it is in the outbox.
 *
 * The draft empties at once, so that what is typed next is a new message. Saving takes a moment, in which the page may
 * close, so the text is first noted under the id that it will be sent with.
 */
export async function sendDraft(client: Client, notes: Notes, chat: string): Promise<string> {
  const { text, mentions, reply } = draftOf(notes, chat);
  const tray = trayOf(client, chat);
  const attachments = tray.take();
  const files = attachments.map(({ chosen: { name, type } }) => ({ name, type }));
  const id = client.newId();
  const unsaved = { chat, text, mentions, reply, files: files.length > 0 ? files : undefined };
  notes.set("unsaved", id, unsaved);
  changeDraft(notes, chat, { text: "", mentions: undefined, reply: undefined });
  const saving = tray.inTurn(() => save(client, notes, id, unsaved, attachments), files.length > 0);
  await (files.length > 0 ? guard(id, saving) : saving);
  return id;
}

/** Finishes the sends that a closed page had begun. One that was saved after all has the same id, and is stored once. */
export function resumeSends(client: Client, notes: Notes): void {
  for (const [id, unsaved] of notes.list("unsaved")) {
    // A failure has put the text back into its draft, where the user finds it.
    (unsaved.files ? recoverCaption(client, notes, id) : save(client, notes, id, unsaved)).catch(() => {});
  }
}

/** A caption must not go without its files, so it returns to the draft if they did not reach the outbox. */
async function recoverCaption(client: Client, notes: Notes, id: string): Promise<void> {
  const isAbandoned = await navigator.locks.request(lockOf(id), { ifAvailable: true }, (lock) => lock !== null);
  const unsaved = notes.get("unsaved", id);
  if (!isAbandoned || !unsaved) return;
  if (!client.outbox.get().some((item) => item.id === id)) restore(notes, unsaved);
  notes.set("unsaved", id, undefined);
}
