import { audienceOf } from "../core/groups.js";
import { byOrder, CHATS, profileKey, PROFILES } from "../core/records.js";
import type { Resident } from "../core/resident.js";
import type { Limits, ServerFrame } from "../protocol.js";
import { Timer } from "../timer.js";
import { MAX_STORED_PROFILES, PRUNE_TO_SHARE, REFRESH_PROFILES_EVERY_MS } from "../tuning.js";
import type { Queries } from "./queries.js";

/**
 * Keeps the profiles that are on show up to date, and asks again for stored ones that are in doubt. It asks for one batch at
 * a time, so a long list holds up no write.
 */
export class ProfileLoader {
  readonly #resident: Resident;
  readonly #queries: Queries;
  readonly #wake: () => void;
  #wanted: readonly string[] = [];
  /** The users who have been asked about on this connection. Those among them who are not stored were left out. */
  readonly #asked = new Set<string>();
  /** The users to ask about again at the next refresh, and whether all who were left out are among them. */
  readonly #outdated = new Set<string>();
  /** The users whom a `profiles` frame has named since they were last asked about. */
  readonly #changed = new Set<string>();
  #mayHaveDoubts = false;
  #isTurnOfDoubts = false;
  #mayKnowMore = false;
  #mayLack = true;
  #isLoading = false;
  #isRefreshPlanned = false;
  #refreshedAt = -Infinity;
  readonly #timer = new Timer();

  /** `wake` asks for a call of `load`. */
  constructor(resident: Resident, queries: Queries, wake: () => void) {
    this.#resident = resident;
    this.#queries = queries;
    this.#wake = wake;
    resident.watch(PROFILES, (_, after) => {
      if (after?.stale) this.#mayHaveDoubts = this.#mayLack = true;
    });
    resident.watch(CHATS, (before, after) => {
      const isNew = after?.listed && !before?.listed;
      if (!this.#asked.size || !after || !(isNew || audienceOf(before) !== audienceOf(after))) return;
      this.#mayKnowMore = true;
      this.#planRefresh();
    });
  }

  want(users: readonly string[]): void {
    this.#wanted = users;
    this.#mayLack = true;
  }

  take(frame: ServerFrame): void {
    if (frame.type === "profiles") {
      this.#outdate(frame.users ?? [...this.#asked]);
      // A frame without users must not add to these: asking for all could pass the limit, and bring another such frame.
      for (const user of frame.users ?? []) this.#changed.add(user);
      this.#mayHaveDoubts = true;
    }
    // A direct chat's message makes its two users known to each other, whoever wrote it.
    if (frame.type === "message") this.#meet([frame.from, frame.chat.replace(/^user:/, "")]);
    if (frame.type === "members") this.#meet(frame.added ?? []);
  }

  /** The next connection follows nobody. */
  connectionEnded(): void {
    this.#asked.clear();
    this.#outdated.clear();
    this.#timer.clear();
    this.#isRefreshPlanned = false;
    this.#mayLack = true;
  }

  load({ followedProfiles, requestProfiles }: Limits): void {
    if (this.#isLoading || !this.#mayLack) return;
    const wanted = this.#wanted.slice(-followedProfiles);
    const lacking = wanted.filter((user) => !this.#asked.has(user));
    const users = (lacking.length ? lacking : this.#takeDoubted()).slice(0, requestProfiles);
    this.#mayLack = users.length > 0;
    if (!users.length) return;
    // Users who were left out are not followed, so no frame ever takes them off this list.
    if (this.#asked.size > 2 * followedProfiles) this.#forgetLeftOut(new Set(wanted));
    for (const user of users) {
      this.#asked.add(user);
      this.#changed.delete(user);
    }
    this.#isLoading = true;
    const finish = () => {
      this.#isLoading = false;
      this.#wake();
    };
    this.#queries.load({ type: "profiles", users }).then(finish, finish);
  }

  /** The keys of the profiles to remove, once too many are stored: those not on show that were stored longest ago. */
  takeSurplus({ followedProfiles }: Limits): string[] {
    const count = this.#resident.count(PROFILES);
    if (count <= MAX_STORED_PROFILES) return [];
    const wanted = new Set(this.#wanted.slice(-followedProfiles));
    const idle = this.#resident.list(PROFILES).filter(({ profile }) => !wanted.has(profile.user));
    const surplus = idle.sort(byOrder).slice(0, count - MAX_STORED_PROFILES * PRUNE_TO_SHARE);
    for (const { profile } of surplus) this.#asked.delete(profile.user);
    return surplus.map(({ profile }) => profileKey(profile.user));
  }

  /** Each refresh gives one batch of these a turn. Those that were answered longest ago come first. */
  #takeDoubted(): string[] {
    if (!this.#mayHaveDoubts) return [];
    if (!this.#isTurnOfDoubts) {
      this.#planRefresh();
      return [];
    }
    const doubted = this.#resident
      .list(PROFILES)
      .filter(({ profile, stale }) => stale || this.#changed.has(profile.user));
    this.#isTurnOfDoubts = false;
    this.#mayHaveDoubts = doubted.length > 0;
    if (!doubted.length) this.#changed.clear();
    return doubted.sort(byOrder).map(({ profile }) => profile.user);
  }

  #isLeftOut(user: string): boolean {
    return this.#asked.has(user) && !this.#resident.get(profileKey(user));
  }

  #forgetLeftOut(except?: Set<string>): void {
    for (const user of this.#asked) if (!except?.has(user) && this.#isLeftOut(user)) this.#asked.delete(user);
  }

  #meet(users: string[]): void {
    this.#outdate(users.filter((user) => this.#isLeftOut(user)));
  }

  #outdate(users: string[]): void {
    for (const user of users) this.#outdated.add(user);
    if (users.length) this.#planRefresh();
  }

  #planRefresh(): void {
    if (this.#isRefreshPlanned) return;
    this.#isRefreshPlanned = true;
    this.#timer.set(this.#refreshedAt + REFRESH_PROFILES_EVERY_MS - performance.now(), () => {
      if (this.#mayKnowMore) this.#forgetLeftOut();
      for (const user of this.#outdated) this.#asked.delete(user);
      this.#outdated.clear();
      this.#isRefreshPlanned = this.#mayKnowMore = false;
      this.#refreshedAt = performance.now();
      this.#mayLack = this.#isTurnOfDoubts = true;
      this.#wake();
    });
  }
}
