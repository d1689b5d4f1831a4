import { OUTBOX, type LocalFile } from "../core/records.js";
import type { Resident } from "../core/resident.js";
import { BidaError } from "../errors.js";
import { KEPT_LOCAL_IDS } from "../tuning.js";

/** What the local ids stand for. An app may hold one for a while after its write has left the outbox. */
export class LocalFiles {
  /** Is called for each file whose write has left the outbox. */
  onLeft: ((file: string) => void) | undefined;
  /** Each with the id of its write, since a retry moves a file from one write to another. */
  readonly #queued = new Map<string, { file: LocalFile; id: string; isStored: boolean }>();
  readonly #former = new Map<string, string>();

  /** It must be made before `resident` has any records. */
  constructor(resident: Resident) {
    resident.watch(OUTBOX, (before, after) => {
      for (const file of after?.files ?? []) {
        this.#queued.set(file.file, { file, id: after?.request.id as string, isStored: !!after?.sent });
      }
      for (const file of before?.files ?? []) {
        const isKept = after?.files?.some((other) => other.file === file.file);
        if (!isKept && this.#queued.get(file.file)?.id === before?.request.id) this.#leave(file);
      }
    });
  }

  /** The file, while the outbox holds its bytes. */
  held(id: string): LocalFile | undefined {
    const queued = this.#queued.get(id);
    return queued?.isStored ? undefined : queued?.file;
  }

  /** The server's id, for a local one whose file has been uploaded. Any other local id is refused. */
  uploadOf(id: string): string {
    const file = this.#queued.get(id)?.file;
    const upload = file ? file.isUploaded && file.upload : this.#former.get(id);
    if (upload) return upload;
    throw new BidaError("not_found", "That file is no longer in the outbox");
  }

  #leave({ file, upload, isUploaded }: LocalFile): void {
    this.#queued.delete(file);
    if (upload && isUploaded) this.#former.set(file, upload);
    const [oldest = ""] = this.#former.keys();
    if (this.#former.size > KEPT_LOCAL_IDS) this.#former.delete(oldest);
    this.onLeft?.(file);
  }
}
