import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";

interface Props {
  icon?: LucideIcon;
  title: string;
  detail: string;
  /** Whether a screen reader announces it. */
  alert?: boolean;
  children?: ComponentChildren;
}

/** Fills a pane that has nothing else to show. */
export function Placeholder({ icon: Icon, title, detail, alert, children }: Props) {
  return (
    <div class="placeholder" role={alert ? "alert" : undefined}>
      {Icon && <Icon />}
      <h2>{title}</h2>
      <p>{detail}</p>
      {children}
    </div>
  );
}
