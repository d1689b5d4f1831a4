/** Where mentions stand in a text. The server does not read the text, so this is all that ties `@Name` to a user. */

/** A user whom a text mentions, by `@` and `label`. One without a label cannot be found in the text. */
export interface Mention {
  user: string;
  label?: string;
}

export interface Found {
  user: string;
  /** Where the `@` is. */
  start: number;
  end: number;
}

/** A search for longer than this is a sentence that happens to have an `@` in it. */
const MAX_QUERY_CHARS = 48;

/** A letter of a script that has no spaces between words, or like Korean joins other words to a name. */
export const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/u;

/** Whether a character would run on into the next one as a single word. */
function isWordPart(character: string): boolean {
  return /[\p{L}\p{N}\p{M}_]/u.test(character) && !UNSPACED.test(character);
}

/** An `@` within a word, as in an e-mail address, begins no mention. */
function canBeginAt(text: string, index: number): boolean {
  return !isWordPart(text.charAt(index - 1));
}

/** The mentions in a text, in order. Where several labels fit, the longest wins, so "@Li Na" is not taken for "@Li". */
export function findMentions(text: string, mentions: readonly Mention[]): Found[] {
  const labelled = mentions.flatMap(({ user, label }) => (label ? { user, label } : []));
  labelled.sort((a, b) => b.label.length - a.label.length);
  const found: Found[] = [];
  let start = labelled.length > 0 ? text.indexOf("@") : -1;
  while (start >= 0) {
    const from = start + 1;
    const fits = ({ label }: { label: string }) =>
      text.startsWith(label, from) && !(isWordPart(label.slice(-1)) && isWordPart(text.charAt(from + label.length)));
    const match = canBeginAt(text, start) ? labelled.find(fits) : undefined;
    const end = from + (match?.label.length ?? 0);
    if (match) found.push({ user: match.user, start, end });
    start = text.indexOf("@", end);
  }
  return found;
}

function labelAt(text: string, { start, end }: Found): string {
  return text.slice(start + 1, end);
}

function timesWritten(text: string, mentions: readonly Mention[], label: string): number {
  return findMentions(text, mentions).filter((found) => labelAt(text, found) === label).length;
}

/**
 * The picks whose labels are still in the text, and those that never had one. A user is listed once for each time that they
 * were picked, but no more often than the text has their label.
 */
export function keptMentions(text: string, mentions: readonly Mention[]): Mention[] {
  return mentions.filter(({ user, label }, index) => {
    const earlier = mentions.slice(0, index).filter((other) => other.user === user && other.label === label);
    return !label || earlier.length < timesWritten(text, mentions, label);
  });
}

/** The picks once `picked` has been written into `text`. Wherever else the text has its label, that now means the same user. */
export function withPick(text: string, mentions: readonly Mention[], picked: Required<Mention>): Mention[] {
  const count = timesWritten(text, [...mentions, picked], picked.label);
  return keptMentions(text, [...mentions, ...Array.from({ length: count }, () => picked)]);
}

/** The `mentions` to send with a text: those that are still in it, and those that never were. */
export function mentionedUsers(text: string, mentions: readonly Mention[] = []): string[] | undefined {
  const kept = keptMentions(text, mentions);
  return kept.length > 0 ? [...new Set(kept.map(({ user }) => user))] : undefined;
}

/**
 * The mentions of a message that is about to be edited. `possible` has each label that they may have been written with.
 * One that is not in the text, perhaps because its user has another name by now, loses its label and so outlasts the edit.
 */
export function locateMentions(text: string, possible: readonly Mention[]): Mention[] {
  const found = findMentions(text, possible);
  const located = found.map((one) => ({ user: one.user, label: labelAt(text, one) }));
  const missing = new Set(possible.map(({ user }) => user).filter((user) => !found.some((one) => one.user === user)));
  return [...located, ...[...missing].map((user) => ({ user }))];
}

/** What the user has typed of a mention that ends at the caret. */
export interface Search {
  /** Where the `@` is. */
  start: number;
  query: string;
}

/**
 * A name may have spaces, so a search runs from the last `@` to the caret, unless that `@` is a finished mention's. Where the
 * text has a label more often than it was picked, the one at the caret is still being typed.
 */
export function searchAt(text: string, caret: number, finished: readonly Mention[]): Search | undefined {
  const before = text.slice(0, caret);
  // A Japanese keyboard types the full-width sign.
  const start = Math.max(before.lastIndexOf("@"), before.lastIndexOf("＠"));
  const query = before.slice(start + 1);
  if (start < 0 || !canBeginAt(text, start) || query.length > MAX_QUERY_CHARS || /^\s|\n/.test(query)) return undefined;
  const found = findMentions(text, finished).find((one) => one.start <= start && start < one.end);
  const label = found && labelAt(text, found);
  const isFinished =
    label && timesWritten(text, finished, label) <= finished.filter((one) => one.label === label).length;
  return isFinished ? undefined : { start, query };
}
