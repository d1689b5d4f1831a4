// Stands in for the app that you already have: its users, its listings and its push service.

export interface Listing {
  id: string;
  item: string;
  picture: string;
  price: string;
  seller: string;
}

export interface Order extends Listing {
  buyer: string;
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

export const USERS = [
  { id: "mei", name: "Mei Lin", role: "Buyer" },
  { id: "noor", name: "Noor Haddad", role: "Buyer" },
  { id: "omar", name: "Omar Diallo", role: "Seller" },
  { id: "support", name: "Help desk", role: "Staff" },
];
export const LISTINGS: Listing[] = [
  { id: "bike", item: "City bike", picture: "🚲", price: "€180", seller: "omar" },
  { id: "guitar", item: "Electric guitar", picture: "🎸", price: "€240", seller: "omar" },
  { id: "camera", item: "Film camera", picture: "📷", price: "€95", seller: "omar" },
];
export const NAMES = new Map([["shop", "Second Round"], ...USERS.map(({ id, name }) => [id, name] as const)]);
const phones = new Map(USERS.map(({ id }) => [id, new Map<string, Notification>()]));

export const nameOf = (user: string) => NAMES.get(user) ?? user;
export const isUser = (user: string) => USERS.some(({ id }) => id === user);
export const isSeller = (user: string) => LISTINGS.some(({ seller }) => seller === user);

export function placeOrder(buyer: string, listing: string): Order | undefined {
  const found = LISTINGS.find(({ id }) => id === listing);
  return found && { ...found, id: `${listing}-${buyer}`, buyer };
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
