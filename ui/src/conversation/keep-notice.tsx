import { Timer } from "lucide-preact";
import { useLanguage } from "../i18n";

/** Says how long the chat keeps its messages, unless that is for good. */
export function KeepNotice({ keepMs }: { keepMs?: number }) {
  const { text, formatDuration } = useLanguage();
  if (!keepMs) return null;
  return (
    <p class="keep-notice">
      <Timer />
      {text.conversation.keptFor(formatDuration(keepMs))}
    </p>
  );
}
