import type { Client, Profile } from "bida";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { useText } from "../i18n";
import { useKit } from "../kit";
import { apartFromReader, DELETED_USER, personOf, type Person } from "./person";

/** One component's subscriptions to profiles. It remembers those that it has stopped following. */
class Following {
  private readonly stops = new Map<string, () => void>();
  private readonly known = new Map<string, Profile | undefined>();

  constructor(
    private readonly client: Client,
    private readonly onChange: () => void,
  ) {}

  get(user: string): Profile | undefined {
    if (!this.known.has(user)) this.known.set(user, this.client.profile(user).get());
    return this.known.get(user);
  }

  followOnly(users: readonly string[]): void {
    const wanted = new Set(users);
    wanted.delete(DELETED_USER);
    for (const [user, stop] of this.stops) {
      if (wanted.has(user)) continue;
      stop();
      this.stops.delete(user);
    }
    for (const user of wanted) {
      if (this.stops.has(user)) continue;
      const stop = this.client.profile(user).subscribe((profile) => {
        if (profile === this.known.get(user)) return;
        this.known.set(user, profile);
        this.onChange();
      });
      this.stops.set(user, stop);
    }
  }
}

/** Loads the profiles of `users` and keeps them fresh. What it returns also describes anyone else, as far as is known. */
export function usePeople(users: readonly string[]): (user: string) => Person {
  const { client, hostName } = useKit();
  const text = useText();
  const [changes, setChanges] = useState(0);
  const [following] = useState(() => new Following(client, () => setChanges((count) => count + 1)));
  // An id holds no control character.
  useLayoutEffect(() => following.followOnly(users), [users.join("\n")]);
  useLayoutEffect(() => () => following.followOnly([]), []);
  return useMemo(() => {
    const setApart = apartFromReader(text);
    return (user) => {
      if (user === DELETED_USER) return { user, name: text.common.deletedUser };
      return setApart(personOf(user, following.get(user), hostName(user)));
    };
  }, [changes, hostName, text]);
}

/** One user, whose profile is kept fresh while `isShown`. */
export function usePerson(user: string, isShown?: boolean): Person;
export function usePerson(user: string | undefined, isShown?: boolean): Person | undefined;
export function usePerson(user: string | undefined, isShown = true): Person | undefined {
  const personOf = usePeople(user !== undefined && isShown ? [user] : []);
  return user === undefined ? undefined : personOf(user);
}
