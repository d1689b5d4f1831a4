import { kindOf } from "./fold";
import { findMatches } from "./matches";

export interface Piece {
  text: string;
  isMatch: boolean;
}

/** How much comes before the first match, in the width of Latin letters. It keeps the match on the first of two narrow lines. */
const LEAD_WIDTH = 20;
/** More than two lines of the widest list can show. */
const SNIPPET_CHARS = 240;

const graphemes = new Intl.Segmenter();

/** Where a snippet starts so that a little comes before `matchStart`. In a spaced script, that is between words. */
function startBefore(text: string, matchStart: number): number {
  const segments = graphemes.segment(text);
  let start = matchStart;
  for (let width = 0; start > 0 && width < LEAD_WIDTH;) {
    const { index = 0, segment = "" } = segments.containing(start - 1) ?? {};
    width += kindOf(segment) === "unspaced" ? 2 : 1;
    start = index;
  }
  if (start === 0 || kindOf(segments.containing(start)?.segment ?? "") === "unspaced") return start;
  const space = text.indexOf(" ", start - 1);
  return space >= 0 && space < matchStart ? space + 1 : start;
}

/** The part of a text around its first match, or else its start, on one line. An ellipsis stands for what is left out. */
export function snippetOf(original: string, query: string): Piece[] {
  const text = original.replace(/\s+/g, " ").trim();
  const matches = findMatches(text, query);
  const start = startBefore(text, matches[0]?.start ?? 0);
  const endOfRoom = (matches[0]?.start ?? 0) + SNIPPET_CHARS;
  const end = graphemes.segment(text).containing(endOfRoom)?.index ?? text.length;

  const pieces = [{ text: start > 0 ? "…" : "", isMatch: false }];
  let from = start;
  for (const match of matches) {
    if (match.start >= end) break;
    pieces.push({ text: text.slice(from, match.start), isMatch: false });
    from = Math.min(match.end, end);
    pieces.push({ text: text.slice(match.start, from), isMatch: true });
  }
  pieces.push({ text: text.slice(from, end) + (end < text.length ? "…" : ""), isMatch: false });
  return pieces.filter((piece) => piece.text !== "");
}
