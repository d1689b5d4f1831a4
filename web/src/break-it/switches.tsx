import { Switch } from "bida-ui/controls/controls.tsx";
import { SendHorizontal } from "lucide-preact";
import { useRef } from "preact/hooks";
import { report } from "../app/toasts";
import { breakItText } from "../i18n/break-it";
import { FAULTS } from "./faults";
import type { Device, Lab } from "./lab";
import { samplePicture } from "./sample-picture";

function setOffline({ saboteur, client }: Device, offline: boolean): void {
  saboteur.setOffline(offline);
  if (!offline) client.reconnect();
}

/** The failures, and the button that sends a message into them. */
export function Switches({ lab }: { lab: Lab }) {
  const text = breakItText();
  const sampleCount = useRef(0);
  const sendSample = async () => {
    const number = ++sampleCount.current;
    const files = lab.faults.isArmed("cutUpload") ? [await samplePicture(number)] : undefined;
    await lab.left.chat.send({ text: text.sample(number), files });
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
      {[lab.left, lab.right].map((device) => (
        <Switch
          key={device.name}
          label={text.offline(device.name)}
          on={device.saboteur.offline.value}
          onChange={(on) => setOffline(device, on)}
        />
      ))}
      <button type="button" class="button primary" onClick={() => report(sendSample())}>
        <SendHorizontal />
        {text.sendOne}
      </button>
    </div>
  );
}
