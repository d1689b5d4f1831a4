import type { SearchResult } from "bida";
import { Paperclip } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { peerOf } from "../chats/names";
import { useTitle } from "../chats/use-title";
import { nameOf } from "../files/names";
import { useLanguage } from "../i18n";
import type { Strings } from "../i18n/en";
import { useKit } from "../kit";
import { usePerson } from "../people/use-people";
import { findMatches } from "./matches";
import { snippetOf, type Piece } from "./snippet";

interface Props {
  result: SearchResult;
  query: string;
  /** The results are from all chats, so each names its own. */
  namesChat: boolean;
  isChosen: boolean;
  isTabStop: boolean;
  onChoose: () => void;
}

function Marked({ pieces }: { pieces: Piece[] }) {
  return <bdi>{pieces.map(({ text, isMatch }) => (isMatch ? <mark>{text}</mark> : text))}</bdi>;
}

/** The text around its first match, and the first file whose name matches. A message without text shows a file in any case. */
function snippetsOf({ text = "", files = [] }: SearchResult, query: string, strings: Strings) {
  const file = files.find(({ name }) => findMatches(name, query).length > 0) ?? (text ? undefined : files[0]);
  return { ofText: snippetOf(text, query), ofFile: file && snippetOf(nameOf(file, strings), query) };
}

export function ResultRow({ result, query, namesChat, isChosen, isTabStop, onChoose }: Props) {
  const { chat, from, at, system } = result;
  const { client } = useKit();
  const { text, formatRecent } = useLanguage();
  const title = useTitle(namesChat ? chat : undefined);
  const author = usePerson(system ? undefined : from);
  const sender = from === client.user ? text.common.you : (author?.name ?? text.search.notice);
  const { ofText, ofFile } = useMemo(() => snippetsOf(result, query, text), [result, query, text]);
  // The title of a direct chat is the other user's name already.
  const lead = namesChat && peerOf(chat) !== from && (
    <>
      <bdi class="result-sender">{sender}</bdi>:{" "}
    </>
  );
  return (
    <li>
      <button
        type="button"
        class="result"
        tabIndex={isTabStop ? 0 : -1}
        aria-current={isChosen || undefined}
        onClick={onChoose}
      >
        <span class="row">
          <span class="result-title grow one-line">
            <bdi>{namesChat ? title : sender}</bdi>
          </span>
          <time dateTime={new Date(at).toISOString()}>{formatRecent(at)}</time>
        </span>
        {ofText.length > 0 && (
          <span class="snippet">
            {lead}
            <Marked pieces={ofText} />
          </span>
        )}
        {ofFile && (
          <span class="snippet">
            {ofText.length === 0 && lead}
            <Paperclip role="img" aria-label={text.files.file} />
            <Marked pieces={ofFile} />
          </span>
        )}
      </button>
    </li>
  );
}
