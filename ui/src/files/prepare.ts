import type { NewFile } from "bida";
import { withoutLocation } from "../location";
import { kindOf, OPAQUE_TYPE } from "./kinds";
import { looksOfPicture, looksOfVideo, type Limits } from "./previews";

/** A file as it will be sent. */
export interface Prepared {
  file: NewFile & { content: Blob; name: string; type: string; preview?: Blob };
  mayHaveLocation: boolean;
}

let latest: Promise<unknown> = Promise.resolve();

async function prepareNow(chosen: File, limits: Limits): Promise<Prepared> {
  const { content, mayHaveLocation } = await withoutLocation(chosen);
  const kind = kindOf(content);
  const look = kind === "picture" ? looksOfPicture : kind === "video" ? looksOfVideo : undefined;
  // A file is worth sending without a preview too.
  const looks = await look?.(content, limits).catch(() => undefined);
  // Under its own type, every reader would keep a frame for a picture that never comes.
  const isBroken = kind === "picture" && !looks;
  const type = isBroken ? OPAQUE_TYPE : content.type || OPAQUE_TYPE;
  return { file: { content, name: chosen.name, type, ...looks }, mayHaveLocation };
}

/**
 * Removes a file's location and makes its preview. It rejects only if the file cannot be read. Files take turns, since a
 * decoded photo can take 200 MB.
 */
export function prepare(chosen: File, limits: Limits): Promise<Prepared> {
  const prepared = latest.then(() => prepareNow(chosen, limits));
  latest = prepared.catch(() => {});
  return prepared;
}
