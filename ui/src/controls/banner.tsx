import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";

interface Props {
  icon: LucideIcon;
  severe?: boolean;
  /** What each button does, by its label. */
  actions?: Record<string, (() => void) | undefined>;
  children: ComponentChildren;
}

export function Banner({ icon: Icon, severe, actions = {}, children }: Props) {
  return (
    <div class={severe ? "banner severe" : "banner"}>
      <Icon />
      <div class="banner-text">{children}</div>
      {Object.entries(actions).map(
        ([label, act]) =>
          act && (
            <button key={label} type="button" class="link-button" onClick={act}>
              {label}
            </button>
          ),
      )}
    </div>
  );
}
