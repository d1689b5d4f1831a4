import { useEffect, useState } from "preact/hooks";

const PAGE_ITEMS = 50;
/** A page may be empty and still have a next. This many of those are passed without asking the reader. */
const EMPTY_PAGES = 10;

interface Progress<Answer, Item> {
  items: Item[];
  /** The latest one. */
  answer?: Answer;
  isLoading: boolean;
  error?: unknown;
}

export interface Paged<Item, Answer = unknown> extends Progress<Answer, Item> {
  hasMore: boolean;
  /** Loads the next page, or the one that has failed. */
  loadMore(): void;
  /** Shows the effect of a write without loading the list again. */
  change(changed: (items: Item[]) => Item[]): void;
}

/** A list that grows by pages. To load another list, give the component another `key`. */
export function usePaged<Answer extends { next?: string }, Item>(
  load: (paging: { limit: number; page?: string }, signal: AbortSignal) => Promise<Answer>,
  itemsOf: (answer: Answer) => Item[],
): Paged<Item, Answer> {
  const [progress, setProgress] = useState<Progress<Answer, Item>>({ items: [], isLoading: true });

  async function loadFrom(page: string | undefined, signal: AbortSignal): Promise<Answer> {
    let answer = await load({ limit: PAGE_ITEMS, page }, signal);
    for (let passed = 0; passed < EMPTY_PAGES && itemsOf(answer).length === 0 && answer.next; passed++) {
      answer = await load({ limit: PAGE_ITEMS, page: answer.next }, signal);
    }
    return answer;
  }

  useEffect(() => {
    if (!progress.isLoading) return undefined;
    const mounted = new AbortController();
    loadFrom(progress.answer?.next, mounted.signal).then(
      (answer) => setProgress(({ items }) => ({ items: [...items, ...itemsOf(answer)], answer, isLoading: false })),
      (error: unknown) => setProgress((last) => ({ ...last, error, isLoading: false })),
    );
    return () => mounted.abort();
  }, [progress.isLoading, progress.answer, progress.error]);

  return {
    ...progress,
    hasMore: progress.answer?.next !== undefined,
    loadMore: () => setProgress((last) => ({ ...last, error: undefined, isLoading: true })),
    change: (changed) => setProgress((last) => ({ ...last, items: changed(last.items) })),
  };
}
