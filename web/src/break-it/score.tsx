import { useLive } from "bida-ui/kit.ts";
import { breakItText } from "../i18n/break-it";
import type { Lab } from "./lab";
import { tally } from "./tally";

export function Score({ lab }: { lab: Lab }) {
  const left = useLive(lab.left.chat.messages);
  const right = useLive(lab.right.chat.messages);
  const [there, back] = [tally(left, right), tally(right, left)];
  const total = (key: keyof typeof there) => there[key] + back[key];
  const tones = {
    written: undefined,
    arrived: total("arrived") < total("written") ? "waiting" : "good",
    twice: total("twice") > 0 ? "bad" : "good",
    disordered: total("disordered") > 0 ? "bad" : "good",
  };
  return (
    <dl class="score">
      {(["written", "arrived", "twice", "disordered"] as const).map((key) => (
        <div key={key}>
          <dt class="hint">{breakItText().score[key]}</dt>
          <dd class={tones[key]}>{total(key)}</dd>
        </div>
      ))}
    </dl>
  );
}
