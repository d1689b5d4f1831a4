import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

/** How long a message must stay on screen to count as read. Less than this, and it has only flown past. */
const DWELL_MS = 400;

export function useIsPageVisible(): boolean {
  const [isVisible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = () => setVisible(!document.hidden);
    update();
    document.addEventListener("visibilitychange", update);
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  return isVisible;
}

/** An element can be within the viewport and still out of sight: in a drawer that has faded out, or behind a dialog. */
function isObscured(element: Element): boolean {
  const hasDialog = (element.getRootNode() as ShadowRoot).querySelector("dialog[open]") !== null;
  return hasDialog || !element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
}

/** Watches the elements with `data-seq`, and tells the highest `seq` among those that have stayed on screen. */
class Watcher {
  private readonly watched = new Set<Element>();
  private readonly shownSinceMs = new Map<Element, number>();
  private readonly observer = new IntersectionObserver((entries) => this.record(entries), { threshold: 0.5 });
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly onSeen: (seq: number) => void) {}

  watchWithin(list: HTMLElement): void {
    for (const element of this.watched) {
      if (element.isConnected) continue;
      this.observer.unobserve(element);
      this.watched.delete(element);
      this.shownSinceMs.delete(element);
    }
    for (const element of list.querySelectorAll("[data-seq]")) {
      this.watched.add(element);
      this.observer.observe(element);
    }
  }

  stop(): void {
    this.observer.disconnect();
    clearTimeout(this.timer);
  }

  private record(entries: IntersectionObserverEntry[]): void {
    for (const { target, intersectionRatio } of entries) {
      if (intersectionRatio < 0.5) this.shownSinceMs.delete(target);
      else if (!this.shownSinceMs.has(target)) this.shownSinceMs.set(target, performance.now());
    }
    this.timer ??= setTimeout(() => this.tell(), DWELL_MS);
  }

  private tell(): void {
    // A page that was too busy to be drawn has changes that have not been reported yet.
    this.record(this.observer.takeRecords());
    let highestSeq = 0;
    let waitMs = Infinity;
    for (const element of this.shownSinceMs.keys()) {
      if (isObscured(element)) this.shownSinceMs.set(element, performance.now());
      const leftMs = (this.shownSinceMs.get(element) ?? 0) + DWELL_MS - performance.now();
      if (leftMs > 0) waitMs = Math.min(waitMs, leftMs);
      else highestSeq = Math.max(highestSeq, Number(element.getAttribute("data-seq")));
    }
    this.timer = waitMs === Infinity ? undefined : setTimeout(() => this.tell(), Math.max(waitMs, DWELL_MS / 2));
    if (highestSeq > 0) this.onSeen(highestSeq);
  }
}

/** While `isEnabled`, calls `onSeen` with the last message that the reader has had on screen, in the host's page too. */
export function useSightings(list: RefObject<HTMLElement>, isEnabled: boolean, onSeen: (seq: number) => void): void {
  const watcher = useRef<Watcher>();
  const latestOnSeen = useRef(onSeen);
  latestOnSeen.current = onSeen;
  useLayoutEffect(() => {
    watcher.current = isEnabled ? new Watcher((seq) => latestOnSeen.current(seq)) : undefined;
    return () => watcher.current?.stop();
  }, [isEnabled]);
  useLayoutEffect(() => {
    if (list.current) watcher.current?.watchWithin(list.current);
  });
}
