import { useEffect, useState } from "preact/hooks";

const DAY_CHECK_MS = 30_000;
export const DAY_MS = 86_400_000;
const UNITS_MS = { day: DAY_MS, hour: 3_600_000, minute: 60_000 };

export interface TimeFormats {
  formatClock(atMs: number): string;
  formatDay(atMs: number): string;
  /** The time for today, and the day for anything earlier, with its year if that is not this one. */
  formatRecent(atMs: number): string;
  /** For example "7 days" or "90 minutes". */
  formatDuration(ms: number): string;
}

const dayOf = (atMs: number) => new Date(atMs).toDateString();

export function isSameDay(aMs: number, bMs: number): boolean {
  return dayOf(aMs) === dayOf(bMs);
}

function isYesterday(atMs: number): boolean {
  const now = new Date();
  return isSameDay(atMs, now.setDate(now.getDate() - 1));
}

/** Today's date, which changes at midnight. It looks at the clock again and again, since a timer stops while a device sleeps. */
export function useToday(): string {
  const [today, setToday] = useState(() => dayOf(Date.now()));
  useEffect(() => {
    const timer = setInterval(() => setToday(dayOf(Date.now())), DAY_CHECK_MS);
    return () => clearInterval(timer);
  }, []);
  return today;
}

/** The browser's locale has the reader's region, so it is used if it is of the page's language, or that is malformed. */
export function localeOf(tag: string): string {
  try {
    return navigator.language.startsWith(tag) ? navigator.language : new Intl.Locale(tag).baseName;
  } catch {
    return navigator.language;
  }
}

export function timeFormats(tag: string, words: { today: string; yesterday: string }): TimeFormats {
  const locale = localeOf(tag);
  const clock = new Intl.DateTimeFormat(locale, { timeStyle: "short" });
  const day = new Intl.DateTimeFormat(locale, { dateStyle: "long" });
  const shortDay = new Intl.DateTimeFormat(locale, { month: "short", day: "numeric" });
  const shortDate = new Intl.DateTimeFormat(locale, { dateStyle: "medium" });
  return {
    formatClock: (atMs) => clock.format(atMs),
    formatDay(atMs) {
      if (isSameDay(atMs, Date.now())) return words.today;
      return isYesterday(atMs) ? words.yesterday : day.format(atMs);
    },
    formatDuration(ms) {
      const [unit, unitMs] = Object.entries(UNITS_MS).find(([, size]) => ms % size === 0) ?? ["second", 1000];
      return new Intl.NumberFormat(locale, { style: "unit", unit, unitDisplay: "long" }).format(ms / unitMs);
    },
    formatRecent(atMs) {
      if (isSameDay(atMs, Date.now())) return clock.format(atMs);
      if (isYesterday(atMs)) return words.yesterday;
      return (new Date(atMs).getFullYear() === new Date().getFullYear() ? shortDay : shortDate).format(atMs);
    },
  };
}
