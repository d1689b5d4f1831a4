import { Choice } from "../controls/controls";
import { useText } from "../i18n";
import type { Writers } from "./roles";

export function WritersChoice({ value, onChange }: { value: Writers; onChange: (writers: Writers) => void }) {
  const text = useText().details;
  return (
    <div class="field">
      <span class="section-title">{text.writers}</span>
      <Choice label={text.writers} options={text.writerOptions} value={value} onChange={onChange} />
      <p class="hint">{text.writersHint[value]}</p>
    </div>
  );
}
