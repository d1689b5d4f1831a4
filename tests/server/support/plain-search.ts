// What a search should find, worked out from `history` alone. It follows docs/search.md and knows nothing of the index.
import { expect } from "vitest";
import { searchAll, type Caller } from "./search.js";
import { pluck } from "./values.js";

const ofScripts = (...scripts: string[]) => scripts.map((script) => `\\p{Script=${script}}`).join("");

const UNSPACED_SCRIPTS = ofScripts(
  "Han",
  "Hiragana",
  "Katakana",
  "Hangul",
  "Bopomofo",
  "Thai",
  "Lao",
  "Khmer",
  "Myanmar",
);
/** Unicode gives the kana's mark of a long vowel to no script. */
const UNSPACED = `[${UNSPACED_SCRIPTS}ー\\p{Extended_Pictographic}]`;
const TOKEN = new RegExp(`(${UNSPACED}+)|(?:(?!${UNSPACED})[\\p{L}\\p{N}\\p{M}])+`, "gu");
const ACCENTED = new RegExp(`([${ofScripts("Latin", "Greek", "Cyrillic", "Arabic", "Hebrew")}])\\p{M}+`, "gu");
const STRAY_MARKS = /(?<![\p{L}\p{N}\p{M}])\p{M}+/gu;
const RESPELLED: Record<string, string> = { ø: "o", ł: "l", đ: "d", ħ: "h", ı: "i", æ: "ae", œ: "oe", ς: "σ", ـ: "" };
const QUOTE = /["“”„]/;

/** A word of a spaced script, or a run of unspaced characters. */
interface Token {
  text: string;
  isRun: boolean;
}

/** Tokens that must follow each other: a phrase, or a single token outside quotes. */
interface Term {
  tokens: Token[];
  endsInPrefix: boolean;
}

function fold(text: string): string {
  // JavaScript has no case folding. The way through upper case comes to the same, but for the final sigma.
  const caseless = text.normalize("NFKC").toLowerCase().toUpperCase().toLowerCase();
  const visible = caseless.replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  const bare = visible.normalize("NFD").replace(ACCENTED, "$1").replace(STRAY_MARKS, "").normalize("NFC");
  return [...bare].map((character) => RESPELLED[character] ?? character).join("");
}

const tokensOf = (text: string): Token[] =>
  [...fold(text).matchAll(TOKEN)].map(([token, run]) => ({ text: token, isRun: run !== undefined }));

function termsOf(query: string): Term[] {
  const parts = query.split(QUOTE);
  const terms: Term[] = [];
  let lastIsInClosedQuotes = false;
  for (const [index, part] of parts.entries()) {
    const tokens = tokensOf(part);
    if (tokens.length === 0) continue;
    const isQuoted = index % 2 === 1;
    const groups = isQuoted ? [tokens] : tokens.map((token) => [token]);
    terms.push(...groups.map((group) => ({ tokens: group, endsInPrefix: false })));
    lastIsInClosedQuotes = isQuoted && index < parts.length - 1;
  }
  if (terms.length > 0) terms.at(-1)!.endsInPrefix = !lastIsInClosedQuotes;
  return terms;
}

/** Whether the term occurs in a text or a file name, from its token number `start` on. */
function occursAt(term: Term, field: Token[], start: number): boolean {
  return term.tokens.every((wanted, index) => {
    const found = field[start + index];
    if (found?.isRun !== wanted.isRun) return false;
    const isLast = index === term.tokens.length - 1;
    const mayBeginLate = wanted.isRun && index === 0;
    const mayEndEarly = isLast && (wanted.isRun || term.endsInPrefix);
    if (mayBeginLate && mayEndEarly) return found.text.includes(wanted.text);
    if (mayBeginLate) return found.text.endsWith(wanted.text);
    if (mayEndEarly) return found.text.startsWith(wanted.text);
    return found.text === wanted.text;
  });
}

/** The text and the file names of a message. */
export const searchableTextsOf = (message: any): string[] =>
  [message.text, ...pluck(message.files ?? [], "name")].filter((text) => text !== undefined);

export interface Query {
  text: string;
  chat?: string;
  from?: string;
}

/** All messages that `history` shows to one caller. */
export class PlainSearch {
  private readonly fields = new Map<object, Token[][]>();

  /** Each message has its `chat`, as a result does. Those of one chat are together, newest first. */
  private constructor(
    private readonly caller: Caller,
    readonly messages: any[],
  ) {
    for (const message of messages) this.fields.set(message, searchableTextsOf(message).map(tokensOf));
  }

  /** Reads the caller's chats, which must fit on one page of `chats`. */
  static async of(caller: Caller): Promise<PlainSearch> {
    const { chats, next } = await caller.must("chats");
    expect(next).toBeUndefined();
    const messages: any[] = [];
    for (const { chat } of chats) {
      for (let before, more = true; more; before = messages.at(-1)?.seq) {
        const page = await caller.must("history", { chat, before, limit: 1000 });
        messages.push(...page.messages.reverse().map((message: object) => ({ chat, ...message })));
        more = page.more;
      }
    }
    return new PlainSearch(caller, messages);
  }

  find({ text, chat, from }: Query): any[] {
    const terms = termsOf(text);
    if (terms.length === 0) return [];
    const occursIn = (message: object, term: Term) =>
      this.fields.get(message)!.some((field) => field.some((_, start) => occursAt(term, field, start)));
    return this.messages
      .filter((message) => message.chat === (chat ?? message.chat) && message.from === (from ?? message.from))
      .filter((message) => terms.every((term) => occursIn(message, term)));
  }

  /** Requires that the server finds the same messages, newest first, and returns its results. */
  async expectSameFromServer(query: Query, limits?: number[]): Promise<any[]> {
    const results = await searchAll(this.caller, query.text, query, limits);
    const expected = this.find(query);
    const label = `${JSON.stringify(query)} with limits ${limits ?? "of 100"}`;
    const chats = [...new Set(pluck([...expected, ...results], "chat"))];
    const byChat = chats.flatMap((chat) => results.filter((result) => result.chat === chat));
    const namesOf = (messages: any[]) => messages.map(({ chat, seq }) => `${chat} ${seq}`);
    expect(namesOf(byChat), label).toEqual(namesOf(expected));
    expect(byChat, label).toEqual(expected);

    // Within a chat `seq` decides, so the results can be in order of time only if each chat's are.
    const isInOrder = (message: any, newer: any) => newer?.chat !== message.chat || message.at <= newer.at;
    if (expected.every((message, index) => isInOrder(message, expected[index - 1]))) {
      const times = pluck(results, "at");
      expect(times, label).toEqual([...times].sort((one, other) => other - one));
    }
    return results;
  }
}

/** Requires that each of the texts finds something, and just what a plain scan of the caller's chats finds. */
export async function expectSearchToMatchHistory(caller: Caller, texts: string[]): Promise<void> {
  const plain = await PlainSearch.of(caller);
  for (const text of texts) expect(await plain.expectSameFromServer({ text }), text).not.toEqual([]);
}
