import { computed } from "@preact/signals";
import { localeOf } from "bida-ui/i18n/time.ts";
import { language } from "../../app/preferences";

/** A duration is given in the first of these of which it has at least `from`. */
const TIME_UNITS = [
  { unit: "day", ms: 86_400_000, from: 2 },
  { unit: "hour", ms: 3_600_000, from: 1 },
  { unit: "minute", ms: 60_000, from: 1 },
  { unit: "second", ms: 1000, from: 1 },
] as const;
const MILLISECOND = { unit: "millisecond", ms: 1 } as const;

function formatsOf(locale: string) {
  const moment = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "medium" });
  const clock = new Intl.DateTimeFormat(locale, { timeStyle: "medium" });
  const number = (options: Intl.NumberFormatOptions) => (value: number) => value.toLocaleString(locale, options);
  const digitsFor = (value: number) => ({ maximumFractionDigits: value < 10 ? 1 : 0 });
  return {
    moment: (atMs: number) => moment.format(atMs),
    clock: (atMs: number) => clock.format(atMs),
    count: number({ maximumFractionDigits: 0 }),
    percent: number({ style: "percent" }),
    rate: (perSecond: number) => perSecond.toLocaleString(locale, digitsFor(perSecond)),
    duration(durationMs: number): string {
      const { unit, ms } = TIME_UNITS.find((one) => durationMs >= one.ms * one.from) ?? MILLISECOND;
      return (durationMs / ms).toLocaleString(locale, { style: "unit", unit, ...digitsFor(durationMs / ms) });
    },
  };
}

const current = computed(() => formatsOf(localeOf(language.value)));

/** Numbers and times in the chosen language. A component that calls this renders again when that changes. */
export function formats() {
  return current.value;
}
