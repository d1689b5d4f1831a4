import type { Message } from "bida";

/** Compares what one device wrote with what the other shows. */
export function tally(atSender: readonly Message[], atRecipient: readonly Message[]) {
  const written = atSender.filter((message) => message.mine).map((message) => message.id);
  const shown = atRecipient.filter((message) => !message.mine).map((message) => message.id);
  const places = [...new Set(shown)].map((id) => written.indexOf(id)).filter((place) => place >= 0);
  return {
    written: written.length,
    arrived: places.length,
    twice: shown.length - new Set(shown).size,
    disordered: places.filter((place, index) => place < (places[index - 1] ?? -1)).length,
  };
}
