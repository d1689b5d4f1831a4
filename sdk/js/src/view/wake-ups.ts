/** Calls `wake` whenever a browser hints that the page is back or its network has changed. Returns how to stop that. */
export function onWakeUps(wake: () => void): () => void {
  const { document, navigator } = globalThis;
  const wakeIfVisible = () => document.hidden || wake();
  const sources: [target: Partial<EventTarget> | undefined, type: string, listener: () => void][] = [
    [globalThis, "online", wake],
    [globalThis, "offline", wake],
    [document, "visibilitychange", wakeIfVisible],
    [(navigator as { connection?: EventTarget } | undefined)?.connection, "change", wake],
  ];
  for (const [target, type, listener] of sources) target?.addEventListener?.(type, listener);
  return () => {
    for (const [target, type, listener] of sources) target?.removeEventListener?.(type, listener);
  };
}
