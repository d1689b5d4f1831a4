import type { ChatSummary } from "bida";
import { useEffect, useRef, useState } from "preact/hooks";

/** How long after the pointer's last move over the list its order stays as it is. */
const HOLD_MS = 2_000;

/**
 * Keeps the chats in their order while the user is aiming at one, so that a new message cannot put another chat under
 * the pointer just before the click. Chats that are new meanwhile go last. Call `hold` whenever the pointer moves.
 */
export function useSteadyOrder(chats: readonly ChatSummary[]) {
  const [places, setPlaces] = useState<Map<string, number>>();
  const timer = useRef<ReturnType<typeof setTimeout>>();
  const release = () => {
    clearTimeout(timer.current);
    setPlaces(undefined);
  };
  useEffect(() => release, []);

  const hold = () => {
    if (!places) setPlaces(new Map(chats.map(({ chat }, index) => [chat, index])));
    clearTimeout(timer.current);
    timer.current = setTimeout(release, HOLD_MS);
  };
  const placeOf = ({ chat }: ChatSummary) => places?.get(chat) ?? Number.MAX_SAFE_INTEGER;
  return { ordered: places ? chats.toSorted((a, b) => placeOf(a) - placeOf(b)) : chats, hold, release };
}
