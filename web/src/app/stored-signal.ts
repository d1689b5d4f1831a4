import { signal, type Signal } from "@preact/signals";

/** A signal kept in localStorage and shared by the profile's tabs. Where storage is refused, it lasts for this page. */
export function storedSignal<T>(key: string, initial: T): Signal<T> {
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
  addEventListener("storage", (event) => {
    if (event.key === key || event.key === null) stored.value = saved = read();
  });
  return stored;
}
