import type { MessageFile } from "bida";
import type { Strings } from "../i18n/en";
import { kindOf } from "./kinds";

/** With these a sender could make "photo_gpj.exe" read as "photo_exe.jpg", or push its end out of sight. */
const DISGUISES = /[\p{Bidi_Control}\u200b\u2060\ufeff]/gu;
const GAPS = /[\s\p{Cc}\u2800\u3164\uffa0\u115f\u1160]+/gu;
const MAX_STEM_CHARS = 120;

type Named = Pick<MessageFile, "name">;
export type Described = readonly Pick<MessageFile, "name" | "type">[];

/** A name on one line and of a bounded length. The extension is apart, so that it can always be shown. */
export function partsOfName({ name }: Named, text: Strings): { stem: string; extension: string } {
  const tidy = name.replace(DISGUISES, "").replace(GAPS, " ").trim() || text.files.file;
  const [extension = ""] = /\.[a-z\d]{1,10}$/i.exec(tidy) ?? [];
  const stem = [...tidy.slice(0, tidy.length - extension.length)];
  return { stem: stem.slice(0, MAX_STEM_CHARS).join("") + (stem.length > MAX_STEM_CHARS ? "…" : ""), extension };
}

export function nameOf(file: Named, text: Strings): string {
  const { stem, extension } = partsOfName(file, text);
  return stem + extension;
}

/** For example "Photo" or "3 files". One file that is neither a picture nor a video is called by its name if `byName`. */
export function describeFiles(files: Described, text: Strings, byName: boolean): string {
  const kinds = files.map(kindOf);
  if (kinds.every((kind) => kind === "picture")) return text.files.photos(files.length);
  if (kinds.every((kind) => kind === "video")) return text.files.videos(files.length);
  return byName && files.length === 1 && files[0] ? nameOf(files[0], text) : text.files.files(files.length);
}
