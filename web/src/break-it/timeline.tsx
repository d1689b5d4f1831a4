import { Eraser } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { breakItText, type Note } from "../i18n/break-it";
import { IconButton, Switch } from "bida-ui/controls/controls.tsx";
import type { Entry, Frame } from "./journal";
import { NAMES, type Lab } from "./lab";
import { Score } from "./score";

const REPAIRS: readonly Note[] = ["resent", "duplicate", "pushedAgain", "resumed"];
/** A shorter wait for a repair is not worth showing. */
const NOTABLE_PAUSE_MS = 500;
const FOLLOW_SLACK_PX = 60;

/** The few fields that tell a frame from its neighbours. */
function gistOf(frame: Frame): string {
  if (frame.type === "hello") return typeof frame.after === "object" ? `after pos ${frame.after.pos}` : "";
  return [
    "pos" in frame && `pos ${frame.pos}`,
    "seq" in frame && !("pos" in frame) && `seq ${frame.seq}`,
    "duplicate" in frame && "duplicate",
    "code" in frame && frame.code,
    "text" in frame && `“${frame.text}”`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function EntryRow({ entry, pauseMs }: { entry: Entry; pauseMs: number }) {
  const { side, frame, toServer, lost, note } = entry;
  const text = breakItText();
  const tone = note ? (REPAIRS.includes(note) ? "repair" : "fault") : frame && "text" in frame && "carries-message";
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
            {tone === "repair" && pauseMs >= NOTABLE_PAUSE_MS && <time>+{(pauseMs / 1000).toFixed(1)} s</time>}
          </summary>
          <pre>{JSON.stringify(frame, null, 1)}</pre>
        </details>
      )}
      {note && <p class="frame-note">{text.notes[note]}</p>}
    </li>
  );
}

export function Timeline({ lab }: { lab: Lab }) {
  const [showAll, setShowAll] = useState(false);
  const entries = lab.journal.entries.value.filter((entry) => showAll || entry.essential);
  const text = breakItText();

  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const onScroll = () => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = scroller.current ?? {};
    following.current = scrollHeight - scrollTop - clientHeight < FOLLOW_SLACK_PX;
  };
  useLayoutEffect(() => {
    if (following.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [entries.at(-1), showAll]);

  return (
    <section class="timeline" aria-label={text.timeline}>
      <div class="bar">
        <h2 class="grow">{text.timeline}</h2>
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
            {entries.map((entry, index) => (
              <EntryRow key={entry.number} entry={entry} pauseMs={entry.atMs - (entries[index - 1] ?? entry).atMs} />
            ))}
          </ol>
        )}
      </div>
      <Score lab={lab} />
    </section>
  );
}
