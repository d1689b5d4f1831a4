import { language } from "../../app/preferences";
import { en, type Strings } from "./en";
import { zh } from "./zh";

/** The console's strings in the chosen language. A component that calls this renders again when that changes. */
export function t(): Strings {
  return language.value === "zh-Hans" ? zh : en;
}
