import { useEffect, useState } from "preact/hooks";
import { breakItText } from "../i18n/break-it";
import type { Lab } from "./lab";
import { useScore } from "./score";

/** Counts the seconds for which it has been shown. */
function Stopwatch() {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const startMs = performance.now();
    const timer = setInterval(() => setSeconds(Math.round((performance.now() - startMs) / 1000)), 1000);
    return () => clearInterval(timer);
  }, []);
  return <span role="timer">{breakItText().outlook.seconds(seconds)}</span>;
}

/** Says what is about to happen, or what to try next. A repair can take 10 s, in which no frame travels. */
export function Outlook({ lab }: { lab: Lab }) {
  const { outlook: text, faults } = breakItText();
  const { written, arrived, twice, disordered } = useScore(lab);
  const offline = [lab.left, lab.right].find(({ saboteur }) => saboteur.offline.value);
  const armed = lab.faults.latest;

  if (arrived < written) {
    return (
      <p class="outlook waiting">
        {offline ? text.waitingFor(offline.name) : text.waiting}
        {!offline && <Stopwatch />}
      </p>
    );
  }
  if (offline) return <p class="outlook armed">{text.offline(offline.name)}</p>;
  if (armed) return <p class="outlook armed">{text.armed(faults[armed].detail)}</p>;
  if (written > 0 && twice === 0 && disordered === 0) return <p class="outlook whole">{text.whole}</p>;
  return <p class="outlook">{text.start}</p>;
}
