import { Choice } from "bida-ui/controls/controls.tsx";
import { LifeBuoy, Zap } from "lucide-preact";
import { t } from "../i18n";
import { breakItText } from "../i18n/break-it";
import { language, LANGUAGES } from "./preferences";
import { BREAK_IT_LINK, CONSOLE_LINK } from "./route";
import { isDemo } from "./server";

export function Logo({ sizePx }: { sizePx: number }) {
  return <img src="/icon.svg" alt="" width={sizePx} height={sizePx} />;
}

export function LanguageChoice() {
  return (
    <Choice
      label={t().settings.language}
      options={LANGUAGES}
      value={language.value}
      onChange={(chosen) => (language.value = chosen)}
    />
  );
}

export function BreakItPromo() {
  if (!isDemo.value) return null;
  return (
    <a class="promo" href={BREAK_IT_LINK}>
      <Zap />
      <span>
        <strong>{breakItText().title}</strong>
        <span class="hint">{breakItText().promo}</span>
      </span>
    </a>
  );
}

/** Only a link. The console asks for a support token, which no route gives out, not even a demo's. */
export function ConsoleLink() {
  if (!isDemo.value) return null;
  return (
    <a class="console-link" href={CONSOLE_LINK}>
      <LifeBuoy />
      {t().console}
    </a>
  );
}
