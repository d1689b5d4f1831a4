import { Eraser } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { breakItText } from "../i18n/break-it";
import { IconButton, Switch } from "bida-ui/controls/controls.tsx";
import { TONES, type Entry, type Frame } from "./journal";
import { NAMES, type Lab } from "./lab";
import { Outlook } from "./outlook";
import { Score } from "./score";

/** A shorter wait for a repair is not worth showing. */
const NOTABLE_PAUSE_MS = 500;
const FOLLOW_SLACK_PX = 60;

/** The few fields that tell a frame from its neighbours. */
function gistOf(frame: Frame): string {
  if (frame.type === "hello") return typeof frame.after === "object" ? `cursor ${frame.after.pos}` : "";
  return [
    "pos" in frame && `pos ${frame.pos}`,
    "seq" in frame && !("pos" in frame) && `seq ${frame.seq}`,
    "offset" in frame && frame.offset !== undefined && `offset ${frame.offset}`,
    "bytes" in frame && frame.bytes && `${frame.bytes} B`,
    "duplicate" in frame && "duplicate",
    "code" in frame && frame.code,
    "text" in frame && `“${frame.text}”`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function NoteOn({ entry: { note, missingPos = 0, afterMs = 0 } }: { entry: Entry }) {
  const text = breakItText();
  if (!note) return null;
  return (
    <p class="frame-note">
      {afterMs >= NOTABLE_PAUSE_MS && <strong>{text.later((afterMs / 1000).toFixed(1))}</strong>}
      {note === "gap" ? text.notes.gap(missingPos) : text.notes[note]}
    </p>
  );
}

function EntryRow({ entry }: { entry: Entry }) {
  const { side, frame, toServer, lost, note } = entry;
  const text = breakItText();
  const tone = note ? TONES[note] : frame && "text" in frame && "carries-message";
  const leftward = (side === "right") === Boolean(toServer);
  return (
    <li class={["frame", side, tone, leftward && "leftward", lost && "lost"].filter(Boolean).join(" ")}>
      {frame && (
        <details>
          <summary>
            <span class="visually-hidden">
              {toServer ? text.travel(NAMES[side], text.server) : text.travel(text.server, NAMES[side])}
            </span>
            <code>{frame.type}</code>
            <span class="grow one-line">{gistOf(frame)}</span>
          </summary>
          <pre>{JSON.stringify(frame, null, 1)}</pre>
        </details>
      )}
      <NoteOn entry={entry} />
    </li>
  );
}

export function Timeline({ lab }: { lab: Lab }) {
  const [showAll, setShowAll] = useState(false);
  const entries = lab.journal.entries.value.filter((entry) => showAll || entry.essential);
  const text = breakItText();

  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const lastScrollTop = useRef(0);
  // Only scrolling up stops the following: new frames may have come since the scroll that an event reports.
  const onScroll = () => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = scroller.current ?? {};
    if (scrollHeight - scrollTop - clientHeight < FOLLOW_SLACK_PX) following.current = true;
    else if (scrollTop < lastScrollTop.current) following.current = false;
    lastScrollTop.current = scrollTop;
  };
  const latest = entries.at(-1);
  useLayoutEffect(() => {
    // Whoever sends a message wants to see what becomes of it.
    if (latest?.frame?.type === "send" || latest?.frame?.type === "POST") following.current = true;
    if (following.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [latest, showAll]);

  return (
    <section class="timeline" aria-label={text.timeline}>
      <div class="bar">
        <h2 class="grow one-line">{text.timeline}</h2>
        <Switch label={text.showAll} on={showAll} onChange={setShowAll} />
        <IconButton icon={Eraser} label={text.clear} onClick={() => lab.journal.clear()} />
      </div>
      <div class="lanes" aria-hidden="true">
        <span>{NAMES.left}</span>
        <span>{text.server}</span>
        <span>{NAMES.right}</span>
      </div>
      <div ref={scroller} class="frames grow" role="log" aria-label={text.timeline} tabIndex={0} onScroll={onScroll}>
        {entries.length === 0 ? (
          <p class="hint">{text.timelineEmpty}</p>
        ) : (
          <ol>
            {entries.map((entry) => (
              <EntryRow key={entry.number} entry={entry} />
            ))}
          </ol>
        )}
      </div>
      <Outlook lab={lab} />
      <Score lab={lab} />
    </section>
  );
}
