import type { Client, Live, NewFile } from "bida";
import { prepare, type Prepared } from "../files/prepare";

/** A file that the user has chosen, and not yet sent. */
export interface Attachment {
  key: number;
  chosen: File;
  /** Rejects if the file cannot be read. */
  preparing: Promise<Prepared>;
}

/** Why a file was not taken. */
export interface Refusal {
  reason: "noFiles" | "editing" | "folder" | "tooLarge" | "tooMany" | "unreadable";
  name: string;
}

interface Contents {
  attachments: readonly Attachment[];
  refusals: readonly Refusal[];
  /** Why the last message came back instead of reaching the outbox. */
  failure?: unknown;
}

let lastKey = 0;

/** The files of one chat's draft. They are kept in memory, so they outlast a change of chat but not the page. */
export class Tray implements Live<Contents> {
  /** The latest save that has files, or that waits for one which has. */
  private saving: Promise<unknown> | undefined;
  private contents: Contents = { attachments: [], refusals: [] };
  private readonly listeners = new Set<(contents: Contents) => void>();

  constructor(private readonly client: Client) {}

  get(): Contents {
    return this.contents;
  }

  subscribe(listener: (contents: Contents) => void): () => void {
    this.listeners.add(listener);
    listener(this.contents);
    return () => this.listeners.delete(listener);
  }

  /** Takes each file that the server's limits allow, and notes why not the others. */
  add(files: readonly File[], folders: readonly File[] = []): void {
    const { fileBytes, messageFiles } = this.client.limits;
    if (fileBytes === 0) return this.refuse("noFiles");
    const attachments = [...this.contents.attachments];
    const refusals = folders.map(({ name }): Refusal => ({ reason: "folder", name }));
    for (const chosen of files) {
      if (chosen.size > fileBytes) refusals.push({ reason: "tooLarge", name: chosen.name });
      else if (attachments.length >= messageFiles) refusals.push({ reason: "tooMany", name: chosen.name });
      else attachments.push(this.attach(chosen));
    }
    this.change({ attachments, refusals, failure: undefined });
  }

  /** Gives a reason that holds for any file. */
  refuse(reason: "noFiles" | "editing"): void {
    this.change({ refusals: [{ reason, name: "" }] });
  }

  dismissRefusals(): void {
    if (this.contents.refusals.length > 0) this.change({ refusals: [] });
  }

  dismissFailure(): void {
    if (this.contents.failure !== undefined) this.change({ failure: undefined });
  }

  remove(attachment: Attachment, refusals: readonly Refusal[] = []): void {
    this.change({ attachments: this.contents.attachments.filter((other) => other !== attachment), refusals });
  }

  /** Empties the tray, for sending. */
  take(): readonly Attachment[] {
    const { attachments } = this.contents;
    this.change({ attachments: [], refusals: [], failure: undefined });
    return attachments;
  }

  /** Returns what could not be sent, in the order in which it was chosen. */
  putBack(attachments: readonly Attachment[], failure: unknown): void {
    const all = [...attachments, ...this.contents.attachments].sort((a, b) => a.key - b.key);
    this.change({ attachments: all, failure });
    for (const attachment of attachments) this.dropIfUnreadable(attachment);
  }

  /** Files take a while to reach the outbox, and what is sent after them must not get there first. */
  inTurn(save: () => Promise<void>, hasFiles: boolean): Promise<void> {
    if (!this.saving && !hasFiles) return save();
    const saving = this.saving ? this.saving.then(save, save) : save();
    this.saving = saving;
    this.guardPage();
    return saving.finally(() => {
      if (this.saving === saving) this.saving = undefined;
      this.guardPage();
    });
  }

  /** Until files are in the outbox only this page has them, so the browser asks before it leaves. */
  private guardPage(): void {
    if (this.saving || this.contents.attachments.length > 0) addEventListener("beforeunload", this.askToStay);
    else removeEventListener("beforeunload", this.askToStay);
  }

  private readonly askToStay = (event: Event): void => {
    if (this.client.status.get().state !== "stopped") event.preventDefault();
  };

  private attach(chosen: File): Attachment {
    const attachment = { key: ++lastKey, chosen, preparing: prepare(chosen, this.client.limits) };
    this.dropIfUnreadable(attachment);
    return attachment;
  }

  private dropIfUnreadable(attachment: Attachment): void {
    attachment.preparing.catch(() => {
      if (!this.contents.attachments.includes(attachment)) return;
      this.remove(attachment, [...this.contents.refusals, { reason: "unreadable", name: attachment.chosen.name }]);
    });
  }

  private change(changed: Partial<Contents>): void {
    this.contents = { ...this.contents, ...changed };
    this.guardPage();
    for (const listener of [...this.listeners]) listener(this.contents);
  }
}

/** The user may have moved or changed a file since choosing it, and the browser then refuses to read it. */
async function stillReadable(prepared: Prepared): Promise<Prepared> {
  await prepared.file.content.slice(0, 1).arrayBuffer();
  return prepared;
}

/** The files as the SDK takes them. One that cannot be read is left out when they are put back. */
export async function filesOf(attachments: readonly Attachment[]): Promise<NewFile[]> {
  for (const attachment of attachments) attachment.preparing = attachment.preparing.then(stillReadable);
  try {
    return (await Promise.all(attachments.map(({ preparing }) => preparing))).map(({ file }) => file);
  } catch (cause) {
    throw Object.assign(new Error("a file could not be read", { cause }), { code: "unreadable" });
  }
}

const trays = new WeakMap<Client, Map<string, Tray>>();

/** The one tray of a chat, for all the elements that show it. */
export function trayOf(client: Client, chat: string): Tray {
  const byChat = trays.get(client) ?? new Map<string, Tray>();
  const tray = byChat.get(chat) ?? new Tray(client);
  trays.set(client, byChat.set(chat, tray));
  return tray;
}
