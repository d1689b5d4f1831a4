import { Clock } from "lucide-preact";
import { useText } from "../i18n";

/** Marks a change that is saved on this device, and that the server has yet to confirm. */
export function Pending({ label }: { label?: string }) {
  const text = useText();
  return (
    <span class="pending-mark">
      <Clock />
      {label ?? text.common.pending}
    </span>
  );
}
