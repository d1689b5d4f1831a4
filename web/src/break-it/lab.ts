import { Bida, memoryStorage, webSocketTransport, type Chat } from "bida";
import { fetchDemoToken } from "../app/server";
import { directChat } from "bida-ui/chats/names.ts";
import { Faults } from "./faults";
import { Journal, type Side } from "./journal";
import { Narrator } from "./narrator";
import { Saboteur } from "./saboteur";
import { sabotageUploads } from "./uploads";

export const NAMES: Record<Side, string> = { left: "Alice", right: "Bob" };

export interface Device {
  name: string;
  client: Bida;
  /** The chat with the other device's user. */
  chat: Chat;
  saboteur: Saboteur;
}

export interface Lab extends Record<Side, Device> {
  faults: Faults;
  journal: Journal;
  nameOf: (user: string) => string;
  close(): Promise<unknown>;
}

/** Two real clients of this server, under user ids that are new each time, so that every visit starts afresh. */
export async function openLab(): Promise<Lab> {
  const visit = crypto.randomUUID().slice(0, 8);
  const userOf = (side: Side) => `${NAMES[side].toLowerCase()}-${visit}`;
  const faults = new Faults();
  const journal = new Journal();

  const openDevice = async (side: Side, otherSide: Side): Promise<Device> => {
    const user = userOf(side);
    const narrator = new Narrator(journal, side, user);
    const saboteur = new Saboteur(user, faults, narrator);
    const client = await Bida.open({
      url: location.origin,
      user,
      token: () => fetchDemoToken(user),
      start: "oldest",
      storage: saboteur.wrapStorage(memoryStorage()),
      transport: saboteur.wrapTransport(webSocketTransport),
      fetch: sabotageUploads(faults, narrator, () => saboteur.offline.value),
    });
    return { name: NAMES[side], client, chat: client.chat(directChat(userOf(otherSide))), saboteur };
  };

  const [left, right] = await Promise.all([openDevice("left", "right"), openDevice("right", "left")]);
  return {
    left,
    right,
    faults,
    journal,
    nameOf: (user) => (user === left.client.user ? left : right).name,
    close: () => Promise.all([left.client.close(), right.client.close()]),
  };
}
