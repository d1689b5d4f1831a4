import type { Server } from "bida-tests/harness";
import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import { button } from "./stage";

export const CLASS = "group:class";

/** Users as an app's database has them: numbers, with names in their profiles. */
export const [HEAD, CHEN, OMAR, MEI, LEO] = ["1", "17", "18", "42", "43"] as const;
const NAMES = {
  [HEAD]: "Head Teacher",
  [CHEN]: "Ms Chen",
  [OMAR]: "Omar Haddad",
  [MEI]: "王小美",
  [LEO]: "Léo Martin",
};

export const PIXEL =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export function setProfile(server: Server, user: string, profile: object) {
  return server.admin("profile.set", { as: user, ...profile });
}

/** A class that the head teacher owns, and in which everyone has a name. */
export async function openClass(server: Server, moderators: string[] = []): Promise<Server> {
  for (const [user, name] of Object.entries(NAMES)) await setProfile(server, user, { name });
  await server.admin("group.create", { group: "class", name: "Class 4B", members: Object.keys(NAMES), owner: HEAD });
  for (const user of moderators) await server.admin("group.role", { chat: CLASS, user, role: "moderator" });
  return server;
}

export function write(server: Server, user: string, text: string, fields: object = {}) {
  return server.call(user, "send", { chat: CLASS, text, ...fields });
}

export function expectAll(elements: Locator, texts: string[]): Promise<void> {
  return expect.poll(() => elements.allTextContents()).toEqual(texts);
}

export function labelsOf(elements: Locator): Promise<(string | null)[]> {
  return elements.evaluateAll((all) => all.map((one) => one.ariaLabel));
}

/** Waits until the buttons beside a message are exactly `actions`. */
export async function expectActions(row: Locator, actions: string[]): Promise<void> {
  await row.focus();
  await expect.poll(() => labelsOf(row.locator(".actions button"))).toEqual(actions);
}

export async function openDetails(page: Page): Promise<Locator> {
  await button(page, "Chat details").click();
  return page.getByRole("dialog").first();
}

/** The users whose profiles the page asks the server for from its next connection on. */
export function recordProfileQueries(page: Page): Set<string> {
  const asked = new Set<string>();
  page.on("websocket", (socket) =>
    socket.on("framesent", ({ payload }) => {
      const queries = [JSON.parse(String(payload))].flat().filter(({ type }) => type === "profiles");
      for (const user of queries.flatMap(({ users }) => users)) asked.add(user);
    }),
  );
  return asked;
}
