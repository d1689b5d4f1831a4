/** Takes a draft to the SDK's outbox, and finishes that for a page which closed on the way. */

import type { Client } from "bida";
import { mentionedUsers } from "../mentions/text";
import { changeDraft, draftOf, restoreDraft } from "./drafts";
import type { Notes, Unsaved } from "./notes";
import { filesOf, trayOf, type Attachment } from "./tray";

/** Locks and localStorage reach other tabs by separate ways. This is the head start that the one which must be first gets. */
const CROSS_TAB_MS = 1_000;

/** The notes that `sendDraft` has written, and sees to by itself. */
const ownNotes = new WeakSet<Unsaved>();

/** Waits for the lock that a page holds while it answers for an unsaved message. What it resolves with releases the lock. */
function lock(id: string): Promise<() => void> {
  return new Promise((resolve) => {
    const hold = () => new Promise<void>((release) => resolve(release));
    // A host's own client may run where there are no locks, and then it shares no store with other tabs.
    (navigator.locks?.request(`bida.ui unsaved ${id}`, hold) ?? Promise.reject()).catch(() => resolve(() => {}));
  });
}

/** The next holder must find the note gone. */
function releaseSoon(release: () => void): void {
  setTimeout(release, CROSS_TAB_MS);
}

function isStopped(client: Client): boolean {
  return client.status.get().state === "stopped";
}

/** Returns a message to its draft without its files, and leaves a notice that names them. */
function abandon(notes: Notes, unsaved: Unsaved): void {
  const { chat, files = [] } = unsaved;
  restoreDraft(notes, unsaved);
  if (files.length > 0) notes.set("lostFiles", chat, [...(notes.get("lostFiles", chat) ?? []), ...files]);
}

/** Puts a message into the outbox. If that fails, its text and its files go back to the draft. */
async function save(client: Client, notes: Notes, id: string, unsaved: Unsaved, attachments: readonly Attachment[]) {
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
    if (isStopped(client)) {
      // Its trays go with it.
      abandon(notes, unsaved);
    } else {
      restoreDraft(notes, unsaved);
      trayOf(client, chat).putBack(attachments, failure);
    }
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
  const tray = trayOf(client, chat);
  const attachments = tray.take();
  const files = attachments.map(({ chosen: { name, type } }) => ({ name, type }));
  const id = client.newId();
  const unsaved = { chat, text, mentions, reply, files: files.length > 0 ? files : undefined };
  const locking = lock(id);
  ownNotes.add(unsaved);
  notes.set("unsaved", id, unsaved);
  notes.set("lostFiles", chat, undefined);
  changeDraft(notes, chat, { text: "", mentions: undefined, reply: undefined });
  try {
    await tray.inTurn(() => save(client, notes, id, unsaved, attachments), files.length > 0);
  } finally {
    void locking.then(releaseSoon);
  }
  return id;
}

/** Waits until no page is saving the message, and finishes what is left to do. It resolves once that has begun. */
async function takeOver(client: Client, notes: Notes, id: string, turn: Promise<unknown>): Promise<void> {
  // A page may close after the message has reached the outbox, and before its note is gone.
  let wasQueued = false;
  const unsubscribe = client.outbox.subscribe((items) => (wasQueued ||= items.some((item) => item.id === id)));
  await turn;
  const release = notes.get("unsaved", id) && (await lock(id));
  unsubscribe();
  if (!release) return;
  notes.reload();
  const unsaved = notes.get("unsaved", id);
  if (!unsaved || isStopped(client)) return release();
  if (unsaved.files) {
    // A caption must not go without its files.
    if (!wasQueued) abandon(notes, unsaved);
    notes.set("unsaved", id, undefined);
    return releaseSoon(release);
  }
  // If it was saved after all, it has the same id and is stored once. A failure shows in the chat's tray.
  save(client, notes, id, unsaved, [])
    .catch(() => {})
    .finally(() => releaseSoon(release));
}

/** Finishes the sends of pages that have closed or that close later, in each chat's order. */
export function resumeSends(client: Client, notes: Notes): void {
  const latestByChat = new Map<string, Promise<void>>();
  let known: Set<string> | undefined;
  notes
    .live(() => notes.list("unsaved"))
    .subscribe((all) => {
      for (const [id, { chat }] of all.filter(([id, note]) => !known?.has(id) && !ownNotes.has(note))) {
        // The page that has only just written a note may have yet to get its lock.
        const headStart = known && new Promise((resolve) => setTimeout(resolve, CROSS_TAB_MS));
        latestByChat.set(chat, takeOver(client, notes, id, Promise.all([latestByChat.get(chat), headStart])));
      }
      known = new Set(all.map(([id]) => id));
    });
}
