import { useMemo } from "preact/hooks";
import { parseMarkup, type Piece } from "./markup";

/** Hebrew, Arabic and the other scripts that run from right to left. */
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

function renderPiece(piece: Piece) {
  if (piece.kind === "link") {
    return (
      <a href={piece.href} dir="ltr" target="_blank" rel="noopener noreferrer nofollow">
        {piece.text}
      </a>
    );
  }
  if (piece.kind === "plain") return piece.text;
  // A block scrolls sideways, so the keyboard must be able to reach it.
  const isBlock = piece.kind === "block";
  return (
    <code class={isBlock ? "block" : undefined} dir="ltr" tabIndex={isBlock ? 0 : undefined}>
      {piece.text}
    </code>
  );
}

/** A message's text, with its links and code. Each of its paragraphs has its own direction. */
export function MessageText({ text }: { text: string }) {
  return useMemo(
    () => <span class={RIGHT_TO_LEFT.test(text) ? "text bidi" : "text"}>{parseMarkup(text).map(renderPiece)}</span>,
    [text],
  );
}
