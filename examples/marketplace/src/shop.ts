// Stands in for the app that you already have: its users, its listings and its push service.

export interface Order {
  id: string;
  item: string;
  buyer: string;
  seller: string;
}

export interface Notification {
  /** Whose message it quotes. */
  from: string;
  title: string;
  body: string;
  badge: number;
  /** A notification replaces an earlier one with the same key. */
  collapseKey: string;
}

const USERS = ["mei", "noor", "omar", "support"];
const LISTINGS = new Map([["bike", { item: "City bike", seller: "omar" }]]);
const phones = new Map(USERS.map((user) => [user, new Map<string, Notification>()]));

export const isUser = (name: string) => USERS.includes(name);
export const isSeller = (user: string) => [...LISTINGS.values()].some(({ seller }) => seller === user);

export function placeOrder(buyer: string, listing: string): Order | undefined {
  const found = LISTINGS.get(listing);
  return found && { id: `${listing}-${buyer}`, buyer, ...found };
}

/** Where a real app calls APNs, FCM or Web Push. */
export async function pushToPhone(user: string, notification: Notification): Promise<void> {
  phones.get(user)?.set(notification.collapseKey, notification);
}

/** Erases the shop's own copies of what this user wrote or was sent. */
export async function forgetNotifications(user: string): Promise<void> {
  phones.get(user)?.clear();
  for (const phone of phones.values()) {
    for (const [key, { from }] of phone) if (from === user) phone.delete(key);
  }
}

export function notificationsOf(user: string): Notification[] {
  return [...(phones.get(user)?.values() ?? [])];
}
