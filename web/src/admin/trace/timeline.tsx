import { Check, CircleQuestionMark, Clock } from "lucide-preact";
import type { Recipient } from "../api/protocol";
import { t } from "../i18n";
import { formats } from "../i18n/formats";
import { Tag } from "../parts/values";
import { named } from "../people/profiles";
import { UserEntry } from "../people/user-link";
import { situationOf, stepsOf, type Step } from "./steps";

const ICONS = { done: Check, waiting: Clock, unknown: CircleQuestionMark };

export function Timeline({ recipient, storedAtMs }: { recipient: Recipient; storedAtMs: number }) {
  const text = t().trace;
  const noteOf = ({ name, progress, atMs }: Step) => {
    if (name === "inbox" && recipient.pos !== undefined) return text.pos(recipient.pos);
    if (name === "inbox" && recipient.expired) return text.expired;
    if (progress !== "done" || atMs === undefined) return text.progress[progress];
    // The server's clock can go backwards.
    return name === "stored" ? formats().clock(atMs) : text.after(formats().duration(Math.max(0, atMs - storedAtMs)));
  };
  return (
    <li class="recipient">
      <UserEntry person={named(recipient.user)}>
        {recipient.left && <Tag tone="warning">{t().user.left}</Tag>}
      </UserEntry>
      <ol class="steps">
        {stepsOf(recipient, storedAtMs).map((step) => {
          const Icon = ICONS[step.progress];
          return (
            <li
              key={step.name}
              class={step.progress}
              title={step.atMs === undefined ? undefined : formats().moment(step.atMs)}
            >
              <Icon />
              <strong>{text.steps[step.name]}</strong>
              <span class="hint">{noteOf(step)}</span>
            </li>
          );
        })}
      </ol>
      <p class="situation hint">{text.situations[situationOf(recipient)]}</p>
    </li>
  );
}
