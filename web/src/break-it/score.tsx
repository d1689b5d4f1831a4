import { useLive } from "bida-ui/kit.ts";
import { breakItText } from "../i18n/break-it";
import type { Lab } from "./lab";
import { tally } from "./tally";

/** The tallies of both directions, added up. */
export function useScore(lab: Lab): ReturnType<typeof tally> {
  const left = useLive(lab.left.chat.messages);
  const right = useLive(lab.right.chat.messages);
  const [there, back] = [tally(left, right), tally(right, left)];
  return {
    written: there.written + back.written,
    arrived: there.arrived + back.arrived,
    twice: there.twice + back.twice,
    disordered: there.disordered + back.disordered,
  };
}

export function Score({ lab }: { lab: Lab }) {
  const score = useScore(lab);
  const tones = {
    written: undefined,
    arrived: score.arrived < score.written ? "waiting" : "good",
    twice: score.twice > 0 ? "bad" : "good",
    disordered: score.disordered > 0 ? "bad" : "good",
  };
  return (
    <dl class="score">
      {(["written", "arrived", "twice", "disordered"] as const).map((key) => (
        <div key={key}>
          <dt class="hint">{breakItText().score[key]}</dt>
          <dd class={tones[key]}>{score[key]}</dd>
        </div>
      ))}
    </dl>
  );
}
