import type { Chat, ChatMember, ChatSummary, Client, Queued } from "bida";
import { useState } from "preact/hooks";
import { useLanguage } from "../i18n";
import { useKit, useLive } from "../kit";
import { isReader, staffOf } from "./roles";

/** Members past this many are listed on request, and their presence is not watched. */
export const FIRST_MEMBERS = 50;
/** How many more of a large group's members each request lists. */
const MORE_MEMBERS = 100;

type Row = Pick<ChatMember, "user" | "pending">;

export interface MemberList {
  shown: readonly Row[];
  /** The members of the whole group, or 0 while that is unknown. */
  count: number;
  isLarge: boolean;
  isLoading?: boolean;
  /** Why the last request for more has failed. */
  error?: string;
  /** Absent once everyone is shown. */
  showMore?: () => void;
  /** Adds or removes members, so that the list shows it even where the SDK holds only a page. */
  change(kind: Change["kind"], users: string[]): Promise<Queued>;
}

function isLargeGroup(client: Client, summary: ChatSummary | undefined): boolean {
  return (summary?.memberCount ?? 0) > client.limits.smallGroupMembers;
}

/** A small group's list also has those whose addition is queued, and may be known before the summary's count is. */
export function memberCountOf(client: Client, summary: ChatSummary | undefined, members: readonly Row[] = []): number {
  const count = summary?.memberCount ?? 0;
  return isLargeGroup(client, summary) ? count : Math.max(count, members.length);
}

/** An addition or a removal that was made from the list, and has not been refused. */
interface Change {
  kind: "add" | "remove";
  users: string[];
  isStored?: boolean;
}

/** Those who were added come first, since their place in the order of ids is probably on a page that is not shown. */
function withChanges(listed: readonly Row[], changes: readonly Change[]): Row[] {
  const rows = new Map(listed.map((row) => [row.user, row]));
  const added = new Set<string>();
  for (const { kind, users, isStored } of changes) {
    for (const user of users) {
      if (kind === "add") added.add(user);
      if (kind === "remove" && isStored) rows.delete(user);
      else rows.set(user, { user, pending: isStored ? undefined : kind });
    }
  }
  return [...rows.values()].sort((a, b) => Number(added.has(b.user)) - Number(added.has(a.user)));
}

/** Puts `first` on top. Those of them in `certain` are members even if they are not among the rows. */
function withFirst(rows: readonly Row[], first: readonly string[], certain: readonly string[]): Row[] {
  const top = first.flatMap(
    (user) => rows.find((row) => row.user === user) ?? (certain.includes(user) ? { user } : []),
  );
  return [...top, ...rows.filter(({ user }) => !first.includes(user))];
}

/** The pages of a large group's members that the user has asked for. They last as long as the component. */
function usePages(chat: Chat, heldCount: number) {
  const { client } = useKit();
  const { describe } = useLanguage();
  const [pages, setPages] = useState<{ members: Row[]; next?: string }>();
  const [isLoading, setLoading] = useState(false);
  const [error, setError] = useState<string>();

  const load = async () => {
    if (isLoading) return;
    setLoading(true);
    setError(undefined);
    try {
      // The page that the SDK holds may be out of date, so the first request covers it again.
      const limit = MORE_MEMBERS + (pages ? 0 : heldCount);
      const { members, next } = await client.query({ type: "members", chat: chat.id, page: pages?.next, limit });
      setPages({ members: [...(pages?.members ?? []), ...members], next });
    } catch (failure) {
      setError(describe(failure));
    }
    setLoading(false);
  };
  return { paged: pages?.members, isLoading, error, showMore: !pages || pages.next ? load : undefined };
}

/** A small group's members are all at hand. A large group's are fetched a page at a time, on request. */
export function useMemberList(chat: Chat, summary: ChatSummary): MemberList {
  const { client } = useKit();
  const members = useLive(chat.members);
  const [showAll, setShowAll] = useState(false);
  // The owner and the moderators are on top as of the opening, so that giving a role moves no row under the pointer.
  const [first] = useState(() => staffOf(summary));
  const [changes, setChanges] = useState<readonly Change[]>([]);
  const { paged, ...paging } = usePages(chat, members.filter(({ pending }) => pending !== "add").length);

  const change = async (kind: Change["kind"], users: string[]) => {
    const queued = await (kind === "add" ? chat.addMembers(users) : chat.removeMembers(users));
    const made = { kind, users };
    setChanges((all) => [...all, made]);
    queued.stored.then(
      () => setChanges((all) => all.map((each) => (each === made ? { ...made, isStored: true } : each))),
      () => setChanges((all) => all.filter((each) => each !== made)),
    );
    return queued;
  };

  const isLarge = isLargeGroup(client, summary);
  const common = { count: memberCountOf(client, summary, members), isLarge, change };
  // A reader's list is complete in a group of any size.
  if (isLarge && !isReader(client.user, summary)) {
    const listed = paged ? [...paged, ...members.filter(({ pending }) => pending)] : members;
    return { ...common, ...paging, shown: withChanges(withFirst(listed, first, staffOf(summary)), changes) };
  }
  const ordered = withFirst(members, first, []);
  const shown = showAll ? ordered : ordered.slice(0, FIRST_MEMBERS);
  return { ...common, shown, showMore: shown.length < members.length ? () => setShowAll(true) : undefined };
}
