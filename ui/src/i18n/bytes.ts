import { localeOf } from "./time";

const UNITS = ["B", "KB", "MB", "GB", "TB"];
/** Not 1,000, so that the server's limits are round numbers. */
const STEP = 1024;

export function byteFormat(tag: string): (bytes: number) => string {
  const numbers = new Intl.NumberFormat(localeOf(tag), { maximumFractionDigits: 1 });
  return (bytes) => {
    const power = Math.max(
      0,
      UNITS.findLastIndex((_, index) => bytes >= STEP ** index),
    );
    return `${numbers.format(bytes / STEP ** power)} ${UNITS[power]}`;
  };
}
