import type { ChatSummary } from "../api.js";
import { sameParts } from "./live.js";

export interface ListedChat {
  summary: ChatSummary;
  /** Of the newest send under way, or 0. Such chats are on top, where that send will put them. */
  order: number;
  lastPos: number;
}

/** Past this many changes, a list that nobody reads is dropped, so that they are not remembered without end. */
const MAX_UNREAD_CHANGES = 10_000;

/** The chat list in order. After a change it presents only the chats that have changed. */
export class ChatList {
  private listed: ListedChat[] | undefined;
  private summaries: readonly ChatSummary[] = [];
  private readonly changedChats = new Set<string>();

  constructor(
    private readonly allChats: () => Iterable<string>,
    private readonly present: (chat: string) => ListedChat | undefined,
  ) {}

  changed(chat: string): void {
    if (!this.listed) return;
    this.changedChats.add(chat);
    if (this.changedChats.size <= MAX_UNREAD_CHANGES) return;
    this.listed = undefined;
    this.changedChats.clear();
  }

  readonly get = (): readonly ChatSummary[] => {
    const { listed, changedChats } = this;
    if (listed && !changedChats.size) return this.summaries;
    const presented = [...(listed ? changedChats : this.allChats())].flatMap((chat) => this.present(chat) ?? []);
    const unchanged = listed?.filter(({ summary }) => !changedChats.has(summary.chat)) ?? [];
    // The unchanged ones are in order already, so sorting only merges.
    this.listed = presented.concat(unchanged).sort((a, b) => b.order - a.order || b.lastPos - a.lastPos);
    changedChats.clear();
    const summaries = this.listed.map(({ summary }) => summary);
    if (!sameParts(summaries, this.summaries)) this.summaries = summaries;
    return this.summaries;
  };
}
