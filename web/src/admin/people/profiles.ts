/** Users' names, asked for in batches as they come on screen. Until one is known, or if that fails, the id stands for it. */

import { signal, type Signal } from "@preact/signals";
import { DELETED_USER, personOf, type Person } from "bida-ui/people/person.ts";
import { query } from "../api/requests";
import { t } from "../i18n";
import { route } from "../route";
import { session } from "../session";

const USERS_PER_REQUEST = 100;

const names = new Map<string, Signal<string | undefined>>();
/** Those that this view has asked for. The next view asks again, and shows the known name meanwhile. */
const asked = new Set<string>();
const waiting: string[] = [];

route.subscribe(() => asked.clear());
session.subscribe(() => {
  asked.clear();
  names.clear();
});

async function load(users: string[]): Promise<void> {
  const { profiles } = await query("profiles", { users });
  const found = new Map(profiles.map(({ user, name }) => [user, name]));
  for (const user of users) {
    const name = names.get(user);
    if (name) name.value = found.get(user);
  }
}

function loadWaiting(): void {
  while (waiting.length > 0) load(waiting.splice(0, USERS_PER_REQUEST)).catch(() => undefined);
}

/** A user with their name and no picture. A component that calls this renders again when the name has come. */
export function named(user: string): Person {
  if (user === DELETED_USER) return { user, name: t().user.deleted };
  const name = names.get(user) ?? signal<string | undefined>(undefined);
  names.set(user, name);
  if (!asked.has(user)) {
    asked.add(user);
    if (waiting.length === 0) setTimeout(loadWaiting);
    waiting.push(user);
  }
  return personOf(user, { name: name.value });
}
