import { effect } from "@preact/signals";
import { storedSignal } from "./stored-signal";

export const LANGUAGES = { en: "English", "zh-Hans": "中文" } as const;

export type Theme = "system" | "light" | "dark";
export type Language = keyof typeof LANGUAGES;

export const theme = storedSignal<Theme>("bida.theme", "system");
export const language = storedSignal<Language>("bida.language", navigator.language.startsWith("zh") ? "zh-Hans" : "en");

effect(() => {
  document.documentElement.dataset.theme = theme.value;
  document.documentElement.lang = language.value;
});
