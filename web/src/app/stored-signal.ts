import { signal, type Signal } from "@preact/signals";

export interface StoredSignal<T> extends Signal<T> {
  /** Takes up a change by another tab. That happens by itself, unless this tab was suspended at the time. */
  refresh(): void;
}

/** A signal kept in localStorage and shared by the profile's tabs. Where storage is refused, it lasts for this page. */
export function storedSignal<T>(key: string, initial: T): StoredSignal<T> {
  const read = (): T => {
    try {
      return (JSON.parse(localStorage.getItem(key) ?? "null") as T | null) ?? initial;
    } catch {
      return initial;
    }
  };
  const stored = signal(read());
  let saved = stored.peek();

  stored.subscribe((value) => {
    if (value === saved) return;
    saved = value;
    try {
      if (value === null) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(value));
    } catch {
      // The SDK reports full or refused storage, where it matters.
    }
  });
  const refresh = () => {
    const value = read();
    if (JSON.stringify(value) !== JSON.stringify(saved)) stored.value = saved = value;
  };
  addEventListener("storage", (event) => {
    if (event.key === key || event.key === null) refresh();
  });
  return Object.assign(stored, { refresh });
}
