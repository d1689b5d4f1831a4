import { ChevronLeft, SendHorizontal, Zap } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useLive } from "bida-ui/kit.ts";
import { language } from "../app/preferences";
import { report } from "../app/toasts";
import { LanguageChoice } from "../app/parts";
import { HOME_LINK } from "../app/route";
import { isDemo } from "../app/server";
import { t } from "../i18n";
import { breakItText } from "../i18n/break-it";
import { Avatar } from "bida-ui/controls/avatar.tsx";
import { Switch } from "bida-ui/controls/controls.tsx";
import { FAULTS } from "./faults";
import { openLab, type Device, type Lab } from "./lab";
import { Timeline } from "./timeline";

function DevicePane({ device: { name, client, chat }, lab }: { device: Device; lab: Lab }) {
  const { state, storageError } = useLive(client.status);
  const online = state === "online";
  return (
    <section aria-label={name}>
      <bida-conversation client={client} chat={chat.id} displayName={lab.nameOf} lang={language.value}>
        <span slot="connection" />
        <div slot="header" class="bar">
          <Avatar name={name} online={online} />
          <h2 class="grow">{name}</h2>
          <span class={online && !storageError ? "tag" : "tag severe"}>
            {storageError ? breakItText().cannotSave : t().connection[state === "stopped" ? "offline" : state]}
          </span>
        </div>
      </bida-conversation>
    </section>
  );
}

function Switches({ lab }: { lab: Lab }) {
  const text = breakItText();
  const setOffline = ({ saboteur, client }: Device, offline: boolean) => {
    saboteur.setOffline(offline);
    if (!offline) client.reconnect();
  };
  return (
    <div class="faults" role="group" aria-label={text.failures}>
      {FAULTS.map((fault) => (
        <Switch
          key={fault}
          {...text.faults[fault]}
          on={lab.faults.isArmed(fault)}
          onChange={(on) => lab.faults.set(fault, on)}
        />
      ))}
      <div class="offline-switches">
        {[lab.left, lab.right].map((device) => (
          <Switch
            key={device.name}
            label={text.offline(device.name)}
            on={device.saboteur.offline.value}
            onChange={(on) => setOffline(device, on)}
          />
        ))}
        <p class="hint">{text.offlineDetail}</p>
      </div>
    </div>
  );
}

function Workbench() {
  const [lab, setLab] = useState<Lab>();
  const sampleCount = useRef(0);
  const text = breakItText();
  useEffect(() => {
    const opening = openLab();
    report(opening.then(setLab));
    return () => report(opening.then((opened) => opened.close()));
  }, []);
  if (!lab) return null;

  const sendSample = () => report(lab.left.chat.send({ text: text.sample(++sampleCount.current) }));
  return (
    <main class="lab">
      <div class="lab-header">
        <a class="icon-button" href={HOME_LINK} aria-label={text.back} title={text.back}>
          <ChevronLeft />
        </a>
        <div class="grow">
          <h1>{text.promise}</h1>
          <p class="soft">{text.instructions}</p>
        </div>
        <LanguageChoice />
        <button type="button" class="button primary" onClick={sendSample}>
          <SendHorizontal />
          {text.sendOne}
        </button>
      </div>
      <Switches lab={lab} />
      <div class="stage">
        <DevicePane lab={lab} device={lab.left} />
        <Timeline lab={lab} />
        <DevicePane lab={lab} device={lab.right} />
      </div>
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
