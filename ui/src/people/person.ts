import { fileOfAvatar } from "bida";
import { isBlank } from "../chats/names";
import { en, type Strings } from "../i18n/en";
import { zh } from "../i18n/zh";

/** A user as they are shown. Only `user` says who it is: anyone may have any name. */
export interface Person {
  user: string;
  name: string;
  /** An address that is safe to load as an image. */
  avatar?: string;
  /** The id of an avatar that was uploaded to the server. */
  avatarFile?: string;
  /** The name alone would have looked like the reader, so the id has been added to it. */
  hasIdInName?: boolean;
}

/** The author of the messages that a deleted user has left in groups. */
export const DELETED_USER = "~deleted";

/** Hebrew, Arabic and the other scripts that run from right to left. */
export const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** Embeddings, overrides and isolates, with which a name could turn the text around it. */
const DIRECTION_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

export function isImageUrl(address: string): boolean {
  return /^(https?:\/\/|data:image\/)/i.test(address) && URL.canParse(address);
}

/** A name on one line, or undefined if it would show nothing. */
export function tidyName(name: string | undefined): string | undefined {
  if (name === undefined || isBlank(name)) return undefined;
  return name.replace(DIRECTION_CONTROLS, "").replace(/\s+/g, " ").trim();
}

/** The host's own name for a user comes before their profile's. */
export function personOf(user: string, profile?: { name?: string; avatar?: string }, hostName?: string): Person {
  const avatar = profile?.avatar && isImageUrl(profile.avatar) ? profile.avatar : undefined;
  return {
    user,
    name: tidyName(hostName) ?? tidyName(profile?.name) ?? user,
    avatar,
    avatarFile: fileOfAvatar(profile?.avatar),
  };
}

/** A name for use within a sentence, where there can be no `bdi` around it. */
export function isolated(name: string): string {
  return RIGHT_TO_LEFT.test(name) ? `\u2068${name}\u2069` : name;
}

/** The name with the id, for where a mistake about who is meant would matter. */
export function nameWithId({ user, name, hasIdInName }: Person): string {
  return name === user || hasIdInName ? isolated(name) : `${isolated(name)} (${isolated(user)})`;
}

/** Takes away what a reader would not notice: case, width, spaces and invisible characters. */
function looksOf(name: string): string {
  return name
    .normalize("NFKC")
    .replace(/[\s\p{Default_Ignorable_Code_Point}\u2800]/gu, "")
    .toLowerCase();
}

/** Returns a function that adds the id to a name such as "You", by which the kit means the reader in any of its languages. */
export function apartFromReader(text: Strings): (person: Person) => Person {
  const reserved = [text, en, zh].flatMap(({ common, chats }) => [common.you, chats.self]).map(looksOf);
  return (person) =>
    reserved.includes(looksOf(person.name))
      ? { ...person, name: `${isolated(person.name)} (${isolated(person.user)})`, hasIdInName: true }
      : person;
}
