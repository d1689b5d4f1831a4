import { Users } from "lucide-preact";

const TINTS = 8;
const graphemes = new Intl.Segmenter();

/** A class that gives a name the same colour everywhere. */
export function tintOf(name: string): string {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65_521;
  return `tint-${hash % TINTS}`;
}

interface Props {
  name: string;
  group?: boolean;
  online?: boolean;
  size?: "small" | "medium";
}

/** Decoration only: the name always stands beside it as text. */
export function Avatar({ name, group, online, size = "medium" }: Props) {
  const initial = graphemes.segment(name).containing(0)?.segment.toUpperCase();
  return (
    <span class={`avatar ${size} ${tintOf(name)}`} data-online={online || undefined} aria-hidden="true">
      {group ? <Users /> : initial}
    </span>
  );
}
