import { useMemo, useState } from "preact/hooks";
import { useText } from "../i18n";
import { parseMarkup, type Piece } from "./markup";

/** More than this is shown on request, so that one sender cannot make a chat endless or slow to draw. */
const FIRST_CHARS = 3000;
const FIRST_LINES = 40;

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

/** The start of a long text. It ends between words where it can, so that no link is cut short. */
function startOf(text: string): string {
  const lines = text.slice(0, FIRST_CHARS).split("\n", FIRST_LINES).join("\n");
  if (lines.length < FIRST_CHARS || text.length === FIRST_CHARS) return lines;
  const lastWord = lines.search(/\s\S*$/);
  return lastWord < FIRST_CHARS / 2 ? lines : lines.slice(0, lastWord);
}

/** A message's text, with its links and code. Each of its paragraphs has its own direction. */
export function MessageText({ text }: { text: string }) {
  const words = useText().message;
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? text : startOf(text);
  const pieces = useMemo(() => parseMarkup(shown).map(renderPiece), [shown]);
  return (
    <>
      <span class={RIGHT_TO_LEFT.test(shown) ? "text bidi" : "text"}>{pieces}</span>
      {shown !== text && (
        <button type="button" class="link-button show-all" data-expands onClick={() => setWhole(true)}>
          {words.showAll}
        </button>
      )}
    </>
  );
}
