import type { Chat } from "bida";
import { useEffect, useMemo, useState } from "preact/hooks";
import { peerOf } from "../chats/names";
import { staffOf } from "../chats/roles";
import { useKit, useLive } from "../kit";
import type { Person } from "../people/person";
import { usePeople } from "../people/use-people";
import { UNSPACED } from "./text";

const MAX_CANDIDATES = 6;
/** Names are loaded for this many users at a time, which is one request, and only while the list is not full. */
const STEP_USERS = 100;
const STEP_MS = 100;

export interface Candidate extends Person {
  /** What follows the `@` in the text: the name, or the id if the name could be taken for somebody else. */
  label: string;
}

/** Takes away case, accents and width, which people leave out when they search. */
function folded(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

/**
 * Lower is better: the whole id or name, its start, or a later word of the name. An id comes before a name that matches as
 * well, since anyone can take any name. It is undefined for no match.
 */
function rankOf({ user, name }: Person, query: string): number | undefined {
  const spellings = [folded(user), folded(name)] as const;
  const rank = [
    ...spellings.map((spelling) => spelling === query),
    ...spellings.map((spelling) => spelling.startsWith(query)),
    spellings[1].includes(UNSPACED.test(query.charAt(0)) ? query : ` ${query}`),
  ].indexOf(true);
  return rank < 0 ? undefined : rank;
}

/**
 * The people whom `query` may mean, or none while it is undefined. They are found among the recent authors and the members
 * that the SDK holds, which is at most one page of a large group, so no search grows with the group past 2,000.
 */
export function useCandidates(chat: Chat, query: string | undefined, recentAuthors: () => string[]): Candidate[] {
  const { client } = useKit();
  const isSearching = query !== undefined;
  const peer = peerOf(chat.id);
  const members = useLive(isSearching && peer === undefined ? chat.members : undefined);
  const pool = useMemo(() => {
    if (!isSearching) return [];
    const listed = members?.flatMap(({ user, pending }) => (pending === "remove" ? [] : user)) ?? [];
    const users = peer === undefined ? [...recentAuthors(), ...staffOf(chat.summary.get()), ...listed] : [peer];
    return [...new Set(users)].filter((user) => user !== client.user);
  }, [isSearching, members]);

  const ids = useMemo(() => [client.user, ...pool].map((user) => ({ user, id: folded(user) })), [pool]);

  const [namedCount, setNamedCount] = useState(STEP_USERS);
  const [offered, setOffered] = useState<string[]>([]);
  const personOf = usePeople([...pool.slice(0, namedCount), ...offered]);
  const candidates = useMemo(() => {
    const wanted = folded(query ?? "");
    const ranked = pool.flatMap((user) => {
      const person = personOf(user);
      const rank = rankOf(person, wanted);
      return rank === undefined ? [] : { person, rank };
    });
    ranked.sort((a, b) => a.rank - b.rank);
    return ranked.slice(0, MAX_CANDIDATES).map(({ person }) => {
      const name = folded(person.name);
      const isMisleading = person.hasIdInName || ids.some(({ user, id }) => id === name && user !== person.user);
      return { ...person, label: isMisleading ? person.user : person.name };
    });
  }, [pool, query, personOf]);

  // One who was found by id may be further down the pool than names have been loaded.
  const users = candidates.map(({ user }) => user);
  useEffect(() => setOffered(users), [users.join("\n")]);

  const needsMore = candidates.length < MAX_CANDIDATES && namedCount < pool.length;
  useEffect(() => {
    if (!isSearching) setNamedCount(STEP_USERS);
    if (!needsMore) return;
    const timer = setTimeout(() => setNamedCount(namedCount + STEP_USERS), STEP_MS);
    return () => clearTimeout(timer);
  }, [isSearching, needsMore, namedCount]);

  return candidates;
}
