import { Megaphone, Users } from "lucide-preact";
import { useState } from "preact/hooks";

const TINTS = 8;
const graphemes = new Intl.Segmenter();

/** A class that gives an id or a name the same colour everywhere. */
export function tintOf(name: string): string {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65_521;
  return `tint-${hash % TINTS}`;
}

interface Props {
  name: string;
  /** The colour follows the id where there is one, so that two users of one name tend to differ. */
  user?: string;
  /** An image's address, which `personOf` has checked. */
  avatar?: string;
  /** A channel is a group in which not everyone writes. */
  kind?: "group" | "channel";
  online?: boolean;
  size?: "small" | "medium";
}

/** Decoration only: the name always stands beside it as text. The initial shows until the image has loaded, or if it fails. */
export function Avatar({ name, user = name, avatar, kind, online, size = "medium" }: Props) {
  const [loaded, setLoaded] = useState<string>();
  const [failed, setFailed] = useState<string>();
  const isLoaded = avatar !== undefined && avatar === loaded;
  const initial = graphemes.segment(name).containing(0)?.segment.toUpperCase();
  return (
    <span class={`avatar ${size} ${tintOf(user)}`} data-online={online || undefined} aria-hidden="true">
      {kind ? kind === "channel" ? <Megaphone /> : <Users /> : !isLoaded && initial}
      {avatar !== undefined && avatar !== failed && (
        <img
          key={avatar}
          class={isLoaded ? "loaded" : undefined}
          alt=""
          loading="lazy"
          referrerpolicy="no-referrer"
          draggable={false}
          onLoad={() => setLoaded(avatar)}
          onError={() => setFailed(avatar)}
          // It comes last, since Firefox and Safari begin to load as soon as it is set.
          src={avatar}
        />
      )}
    </span>
  );
}
