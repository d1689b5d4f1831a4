import { ChevronLeft, Zap } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { useLive } from "bida-ui/kit.ts";
import { language } from "../app/preferences";
import { report } from "../app/toasts";
import { LanguageChoice } from "../app/parts";
import { HOME_LINK } from "../app/route";
import { isDemo } from "../app/server";
import { t } from "../i18n";
import { breakItText } from "../i18n/break-it";
import { Avatar } from "bida-ui/controls/avatar.tsx";
import { Glossary } from "./glossary";
import type { Side } from "./journal";
import { openLab, type Lab } from "./lab";
import { Switches } from "./switches";
import { Timeline } from "./timeline";

function DevicePane({ lab, side }: { lab: Lab; side: Side }) {
  const { name, client, chat } = lab[side];
  const { state, storageError } = useLive(client.status);
  const online = state === "online";
  return (
    <section class={`device ${side}`} aria-label={name}>
      <bida-conversation client={client} chat={chat.id} displayName={lab.nameOf} lang={language.value}>
        <span slot="connection" />
        <div slot="header" class="bar">
          <Avatar name={name} size="small" />
          <h2 class="grow">{name}</h2>
          <span class={online && !storageError ? "tag" : "tag severe"}>
            {storageError ? breakItText().cannotSave : t().connection[state === "stopped" ? "offline" : state]}
          </span>
        </div>
      </bida-conversation>
    </section>
  );
}

function Workbench() {
  const [lab, setLab] = useState<Lab>();
  const text = breakItText();
  useEffect(() => {
    const opening = openLab();
    report(opening.then(setLab));
    return () => report(opening.then((opened) => opened.close()));
  }, []);
  if (!lab) return null;

  return (
    <main class="lab">
      <div class="lab-header">
        <a class="icon-button" href={HOME_LINK} aria-label={text.back} title={text.back}>
          <ChevronLeft />
        </a>
        <h1 class="grow">{text.promise}</h1>
        <LanguageChoice />
      </div>
      <Switches lab={lab} />
      <Timeline lab={lab} />
      <Glossary />
      <DevicePane lab={lab} side="left" />
      <DevicePane lab={lab} side="right" />
    </main>
  );
}

export function BreakItPage() {
  const text = breakItText();
  if (isDemo.value === null) return null;
  if (isDemo.value) return <Workbench />;
  return (
    <main class="shell">
      <div class="placeholder">
        <Zap />
        <h1>{text.title}</h1>
        <p>
          {text.demoOnly} <code class="one-line">bida serve --demo</code>
        </p>
        <a href={HOME_LINK}>{text.back}</a>
      </div>
    </main>
  );
}
