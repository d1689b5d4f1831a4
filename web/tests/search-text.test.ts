import { findMatches } from "bida-ui/search/matches.ts";
import { snippetOf } from "bida-ui/search/snippet.ts";
import { expect, test } from "vitest";

/** The snippet, with its matches in brackets. */
const marked = (text: string, query: string) =>
  snippetOf(text, query)
    .map((piece) => (piece.isMatch ? `[${piece.text}]` : piece.text))
    .join("");

test.each([
  ["case", "LUNCH", "[Lunch] or [lunch]"],
  ["a prefix of the last word only", "cat do", "[cat] cats [do]g undo"],
  ["accents", "cafe resume", "[Café] [résumé]"],
  ["accents that are written apart", "CAFÉ", "[cafe\u0301]!"],
  ["a letter that folds to two", "strasse", "[Straße] [STRAẞE]"],
  ["half of such a letter", "stras", "[Straß]e"],
  ["letters without a decomposition", "lodz soren oeuvre isik", "[Łódź] [Søren] [Œuvre] [Işık]"],
  ["a dotted capital I", "istanbul", "[İstanbul]"],
  ["a final sigma", "ΟΔΟΣ", "[οδός]"],
  ["Cyrillic", "елка", "[Ёлка]"],
  ["Arabic vowels and tatweel", "كتاب", "[كِتَـــاب]"],
  ["Hebrew points", "שלום", "[שָׁלוֹם]"],
  ["Indic marks, which count", '"कल"', "काल [कल]"],
  ["full width", "abc12", "[ＡＢＣ１２]"],
  ["half-width kana", "ガス", "[ｶﾞｽ]代"],
  ["kana, whose voicing counts", "か", "が[か]か\u3099"],
  ["a ligature", "office", "[oﬃce]"],
  ["invisible characters", "password", "[pass\u00adwo\u200brd]"],
  ["one Han character", "饭", "一起吃午[饭]吧"],
  ["a Han run, which punctuation ends", "午饭", "下午，饭后吃[午饭]"],
  ["Han beyond the first plane", "𠮷", "a[𠮷]野家"],
  ["Hangul, composed or not", "한국", `[${"한국".normalize("NFD")}]어 [한국]말`],
  ["Thai", "ข้าว", "กิน[ข้าว]กัน"],
  ["a change of script", "iphone 手机", "新[iPhone手机]壳"],
  ["emoji", "🎉", "yes[🎉🎉]!"],
  ["an emoji of any skin tone, or within another", "👍 👩", "[👍🏽] [👨‍👩‍👧]"],
  ["a Thai run that ends in a mark", "ที่", "[ที่]นี่"],
  ["a Hindi word that ends in a mark", "हिंदी x", "हिंदीभाषा [हिंदी]"],
  ["separators", "don t_x", "[don]'[t] [x]"],
  ["a phrase", '"red fox"', "red hen, [red, fox], red foxes"],
  ["curly quotes", "“red fox” he", "[red fox] [he]n fox"],
  ["an unclosed quote", '"red fo', "fox [red fo]xes"],
  ["a word before a closed phrase, which is whole", 'he "red fox"', "hen [he] [red fox]"],
  ["what would be a pattern", ".* (a|b) [c", "[a] xyz [b] [c]"],
  ["nothing for punctuation", '?! ""', "what?!"],
])("highlighting follows %s", (_what, query, expected) => {
  expect(marked(expected.replace(/[[\]]/g, ""), query)).toBe(expected);
});

test("a snippet starts between words a little before its first match, and is one line of bounded length", () => {
  const snippet = marked(`${"earlier words ".repeat(50)}\n\nthe needle ${"later ".repeat(100)}needle`, "needle");
  expect(snippet).toMatch(/^…earlier words the \[needle\] later [a-z ]+…$/);
  expect(snippet.length).toBeLessThan(280);
});

test("a snippet of an unspaced text has half as many characters before its match, and cuts no emoji in two", () => {
  expect(marked(`${"字".repeat(50)}午饭`, "午饭")).toBe(`…${"字".repeat(10)}[午饭]`);
  expect(marked(`${"字".repeat(50)} tea`, "tea")).toBe(`…${"字".repeat(10)} [tea]`);
  expect(marked(`${"👨‍👩‍👧".repeat(50)}x${"👨‍👩‍👧".repeat(50)}`, "x")).toMatch(/^…(?:👨‍👩‍👧)+\[x\](?:👨‍👩‍👧)+…$/u);
});

test("a text without a match shows its start", () => {
  expect(marked("See the file", "report")).toBe("See the file");
  expect(marked("", "report")).toBe("");
});

test("a match is found at the end of the longest message", () => {
  expect(findMatches(`${"é ".repeat(21_000)}end`, "end")).toEqual([{ start: 42_000, end: 42_003 }]);
});
