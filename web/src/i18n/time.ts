import { computed } from "@preact/signals";
import { language } from "../app/preferences";
import { t } from ".";

const formats = computed(() => {
  const locale = navigator.language.startsWith(language.value) ? navigator.language : language.value;
  return {
    clock: new Intl.DateTimeFormat(locale, { timeStyle: "short" }),
    day: new Intl.DateTimeFormat(locale, { dateStyle: "long" }),
    shortDay: new Intl.DateTimeFormat(locale, { month: "short", day: "numeric" }),
  };
});

export function isSameDay(aMs: number, bMs: number): boolean {
  return new Date(aMs).toDateString() === new Date(bMs).toDateString();
}

function isYesterday(atMs: number): boolean {
  const now = new Date();
  return isSameDay(atMs, now.setDate(now.getDate() - 1));
}

export function formatClock(atMs: number): string {
  return formats.value.clock.format(atMs);
}

export function formatDay(atMs: number): string {
  if (isSameDay(atMs, Date.now())) return t().common.today;
  return isYesterday(atMs) ? t().common.yesterday : formats.value.day.format(atMs);
}

/** The time for today, and the day for anything earlier. */
export function formatRecent(atMs: number): string {
  if (isSameDay(atMs, Date.now())) return formatClock(atMs);
  return isYesterday(atMs) ? t().common.yesterday : formats.value.shortDay.format(atMs);
}
