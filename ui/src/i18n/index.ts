import { createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import type { StringOverrides } from "../api";
import { byteFormat } from "./bytes";
import { en, type Strings } from "./en";
import { localeOf, timeFormats, useToday, type TimeFormats } from "./time";
import { zh } from "./zh";

/** All that depends on the reader's language. It is a new object each day, so that "Today" rolls over. */
export interface Language extends TimeFormats {
  text: Strings;
  /** For example "100,000 members". */
  countMembers(count: number): string;
  /** For example "2.5 MB". */
  formatBytes(bytes: number): string;
  /** Words a failure of the SDK or the server. */
  describe(error: unknown): string;
}

export const LanguageContext = createContext<Language | null>(null);

export function useLanguage(): Language {
  const language = useContext(LanguageContext);
  if (!language) throw new Error("useLanguage needs a LanguageContext above it");
  return language;
}

export function useText(): Strings {
  return useLanguage().text;
}

function overridden<Table extends object>(table: Table, overrides: object | undefined): Table {
  const entries = Object.entries(table).map(([name, value]: [string, unknown]) => {
    const override = (overrides as Record<string, unknown> | undefined)?.[name];
    if (typeof value === "object") return [name, overridden(value as object, override as object | undefined)];
    // A host may replace a string that takes values by a plain one.
    if (typeof value === "function" && typeof override === "string") return [name, () => override];
    return [name, override ?? value];
  });
  return Object.fromEntries(entries) as Table;
}

/** Failures whose own words add nothing to the table's. */
const SELF_EVIDENT = /^(storage_(full|version)|outbox_full|unreadable|file_lost|offline|token_expired|revoked|banned)$/;

/** The SDK's and the server's own words are English. A rejection's are the host's back end's, and are meant for its users. */
function describeIn(text: Strings, isEnglish: boolean, error: unknown): string {
  const { code = "", message } = error as { code?: string; message?: string };
  if (code === "rejected" && message) return message;
  const summary = (text.errors as Record<string, string>)[code] ?? text.errors.other;
  return message && isEnglish && !SELF_EVIDENT.test(code) ? `${summary} (${message})` : summary;
}

/** The language for a tag such as `zh-Hans` or `fr`. Its strings are English unless it is Chinese or overrides them. */
export function useLanguageOf(tag: string, overrides?: StringOverrides): Language {
  const today = useToday();
  return useMemo(() => {
    const text = overridden(/^zh\b/i.test(tag) ? zh : en, overrides);
    const describe = (error: unknown) => describeIn(text, /^en\b/i.test(tag), error);
    const numbers = new Intl.NumberFormat(localeOf(tag));
    const countMembers = (count: number) => text.details.memberCount(count, numbers.format(count));
    return { text, describe, countMembers, formatBytes: byteFormat(tag), ...timeFormats(tag, text.common) };
  }, [tag, overrides, today]);
}
