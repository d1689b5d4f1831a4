/** Finds the links, the code and the mentions in a message's text. Everything else stays as it was typed. */

import { findMentions, type Mention } from "../mentions/text";

export type Piece =
  | { kind: "plain" | "code" | "block"; text: string }
  | { kind: "link"; text: string; href: string }
  | { kind: "mention"; text: string; user: string };

interface Options {
  mentions?: readonly Mention[];
  /** The text may stop anywhere, since it is still being written or its writer was interrupted. */
  isPartial?: boolean;
}

/** A fenced block, whose first line may name a language, or code within one line. */
const CODE = /```(?:[\w+#-]{0,20}\r?\n)?([^]+?)\r?\n?```|`([^`\r\n]+)`/g;
/** The same, but code may also run to the end of the text, where the start of a fence is left out. */
const PARTIAL_CODE = /```(?:[\w+#-]{0,20}(?:\r?\n|$))?([^]*?)\r?\n?(?:```|`{0,2}$)|`([^`\r\n]+)(?:`|$)|`{1,2}$/g;

/**
 * An address ends at a space, a quote, an invisible character that could disguise it, or the full-width punctuation
 * that Chinese and Japanese put after it without a space.
 */
const ADDRESS = /(?<![a-z\d])(?:https?:\/\/|mailto:)[^\s<>"`“”\p{Cc}\p{Cf}\u3000-\u303f\uff00-\uff65،؛؟]+/giu;
const CLOSING_PUNCTUATION = ".,;:!?'’*…";
const OPENERS: Record<string, string> = { ")": "(", "]": "[", "}": "{" };

/** Leaves out what belongs to the sentence: a full stop, or a bracket that was opened before the address. */
function trimAddress(found: string): string {
  const surplus = new Map<string, number>();
  for (const [closer, opener] of Object.entries(OPENERS)) {
    surplus.set(closer, found.split(closer).length - found.split(opener).length);
  }
  let end = found.length;
  for (;;) {
    const last = found.charAt(end - 1);
    const unmatched = surplus.get(last) ?? 0;
    if (unmatched > 0) surplus.set(last, unmatched - 1);
    else if (!CLOSING_PUNCTUATION.includes(last)) return found.slice(0, end);
    end--;
  }
}

/** A name before the host, as in `https://bank.example@evil.example`, only serves to mislead, so that is no link. */
function hrefOf(address: string): string | undefined {
  try {
    const { href, protocol, pathname, username, password } = new URL(address);
    const isSound = protocol === "mailto:" ? pathname.includes("@") : !username && !password;
    return isSound ? href : undefined;
  } catch {
    return undefined;
  }
}

/** Splits `text` at each match of `pattern` that `pieceOf` takes. It returns the piece, and how much text that used. */
function split(
  text: string,
  pattern: RegExp,
  pieceOf: (match: RegExpExecArray) => [Piece, number] | undefined,
): Piece[] {
  const pieces: Piece[] = [];
  let start = 0;
  for (const match of text.matchAll(pattern)) {
    const [piece, length = 0] = pieceOf(match) ?? [];
    if (!piece) continue;
    pieces.push({ kind: "plain", text: text.slice(start, match.index) }, piece);
    start = match.index + length;
  }
  pieces.push({ kind: "plain", text: text.slice(start) });
  return pieces.filter((piece) => piece.text !== "");
}

/** An address at the end of a text that `isCut` is no link, since the start of one may lead somewhere else. */
function linksIn(text: string, isCut: boolean): Piece[] {
  return split(text, ADDRESS, ({ 0: found, index }) => {
    if (isCut && index + found.length === text.length) return undefined;
    const address = trimAddress(found);
    const href = hrefOf(address);
    return href === undefined ? undefined : [{ kind: "link", text: address, href }, address.length];
  });
}

function mentionsIn(text: string, mentions: readonly Mention[]): Piece[] {
  const pieces: Piece[] = [];
  let from = 0;
  for (const { user, start, end } of findMentions(text, mentions)) {
    pieces.push(
      { kind: "plain", text: text.slice(from, start) },
      { kind: "mention", text: text.slice(start, end), user },
    );
    from = end;
  }
  pieces.push({ kind: "plain", text: text.slice(from) });
  return pieces.filter((piece) => piece.text !== "");
}

/** A message with more pieces than this is shown plain, so that one sender cannot make every reader's page slow. */
const MAX_PIECES = 400;

export function parseMarkup(text: string, { mentions = [], isPartial = false }: Options = {}): Piece[] {
  const withCode = split(text, isPartial ? PARTIAL_CODE : CODE, ([whole, block, code = ""]) => [
    block === undefined ? { kind: "code", text: code } : { kind: "block", text: block },
    whole.length,
  ]);
  const pieces = withCode.flatMap((piece, index) => {
    if (piece.kind !== "plain") return piece;
    // A block is on lines of its own already.
    const followsBlock = withCode[index - 1]?.kind === "block";
    const plain = followsBlock ? piece.text.replace(/^\r?\n/, "") : piece.text;
    const withLinks = linksIn(plain, isPartial && index === withCode.length - 1);
    return withLinks.flatMap((part) => (part.kind === "plain" ? mentionsIn(part.text, mentions) : part));
  });
  return pieces.length > MAX_PIECES ? [{ kind: "plain", text }] : pieces;
}
