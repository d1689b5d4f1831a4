import { language } from "../app/preferences";
import { en, type Strings } from "./en";
import { zh } from "./zh";

/** The strings of the chosen language. A component that calls this renders again when the language changes. */
export function t(): Strings {
  return language.value === "zh-Hans" ? zh : en;
}

/** A failure in the reader's language, followed by the SDK's or the server's own words. */
export function describeError(error: unknown): string {
  const { code = "", message } = error as { code?: string; message?: string };
  const summaries: Record<string, string> = t().errors;
  const summary = summaries[code] ?? t().errors.other;
  return message ? `${summary} (${message})` : summary;
}
