/** Finds where a query matches in a text. The server says only which messages match. */

import { fold, kindOf } from "./fold";

/** A part of a text, in code units. */
export interface Match {
  start: number;
  end: number;
}

const QUOTE = /["“”„＂]/;

/** A word of a spaced script matches whole, and a run of an unspaced one matches anywhere. */
function patternOf(words: string, isPrefix: boolean): RegExp {
  const isSpaced = (index: number) => {
    const [first = ""] = words.split(" ").at(index) ?? "";
    return kindOf(first) === "spaced";
  };
  const before = isSpaced(0) ? "(?<![^ ])" : "";
  const after = isSpaced(-1) && !isPrefix ? "(?![^ ])" : "";
  // Folded words have no character that is special in a pattern.
  return new RegExp(before + words + after, "g");
}

/** A pattern for each word and phrase of a query. */
function patternsOf(query: string): RegExp[] {
  const parts = query.split(QUOTE);
  const terms = parts.flatMap((part, index) => {
    const { words } = fold(part);
    const isQuoted = index % 2 === 1;
    const isClosed = isQuoted && index < parts.length - 1;
    if (words === "") return [];
    return (isQuoted ? [words] : words.split(" ")).map((term) => ({ term, isClosed }));
  });
  return terms.map(({ term, isClosed }, index) => patternOf(term, index === terms.length - 1 && !isClosed));
}

/** The matches in order. Those that overlap or touch are joined. */
export function findMatches(text: string, query: string): Match[] {
  const { words, starts, ends } = fold(text);
  const found = patternsOf(query)
    .flatMap((pattern) => [...words.matchAll(pattern)])
    .map(({ 0: term, index }) => ({ start: starts[index] ?? 0, end: ends[index + term.length - 1] ?? 0 }))
    .sort((a, b) => a.start - b.start);
  const joined: Match[] = [];
  for (const match of found) {
    const last = joined.at(-1);
    if (last && match.start <= last.end) last.end = Math.max(last.end, match.end);
    else joined.push(match);
  }
  return joined;
}
