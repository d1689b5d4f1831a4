import type { Client } from "bida";
import { Megaphone, Users } from "lucide-preact";
import { useContext, useState } from "preact/hooks";
import { useIsNear } from "../files/use-is-near";
import { useLink } from "../files/use-link";
import { KitContext } from "../kit";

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
  /** The id of an uploaded image, in place of an address. */
  avatarFile?: string;
  /** What `avatarFile` is loaded with, outside the kit's elements. */
  client?: Client;
  /** A channel is a group in which not everyone writes. */
  kind?: "group" | "channel";
  online?: boolean;
  size?: "small" | "medium";
}

/** Decoration only: the name always stands beside it as text. The initial shows until the image has loaded, or if it fails. */
function Circle({ name, user = name, avatar, avatarFile, client, kind, online, size = "medium" }: Props) {
  const kit = useContext(KitContext);
  const [circle, isNear] = useIsNear<HTMLSpanElement>(avatarFile !== undefined);
  const link = useLink(client ?? kit?.client, isNear ? avatarFile : undefined);
  const [loaded, setLoaded] = useState<string>();
  const [failed, setFailed] = useState<string>();
  const uploaded = avatarFile !== undefined && !link.hasFailed ? link.source : undefined;
  // One element serves a user's uploads in turn, so a new one stays in view when it gets the server's id.
  const key = uploaded ? `upload ${uploaded.attempt}` : avatar;
  const isLoaded = key !== undefined && key === loaded;
  const initial = graphemes.segment(name).containing(0)?.segment.toUpperCase();
  return (
    <span ref={circle} class={`avatar ${size} ${tintOf(user)}`} data-online={online || undefined} aria-hidden="true">
      {kind ? kind === "channel" ? <Megaphone /> : <Users /> : !isLoaded && initial}
      {key !== undefined && key !== failed && (
        <img
          key={key}
          class={isLoaded ? "loaded" : undefined}
          alt=""
          loading="lazy"
          referrerpolicy="no-referrer"
          draggable={false}
          onLoad={() => setLoaded(key)}
          onError={uploaded ? link.onError : () => setFailed(key)}
          // It comes last, since Firefox and Safari begin to load as soon as it is set.
          src={uploaded?.url ?? avatar}
        />
      )}
    </span>
  );
}

/** Nothing that was loaded for one user is shown for the next who takes the same place. */
export function Avatar(props: Props) {
  return <Circle key={props.user} {...props} />;
}
