/** Folds a text into words as the server's search does, and remembers where each part of the result came from. */

export interface Folded {
  /** The words and the runs of unspaced scripts, with one space between each two. */
  words: string;
  /** For each code unit of `words`, where its character starts and ends in the original. */
  starts: number[];
  ends: number[];
}

/** A character with all that a highlight must not part from it: the rest of an emoji, marks, the rest of a Hangul syllable. */
const CHARACTER = /[^](?:\u200d\p{ExtPict}|[\p{Emoji_Modifier}\p{M}\p{DI}]|[\u0640\u1160-\u11ff\uff9e\uff9f])*/gu;
/** Normalizing takes quadratic time in a row of marks, and no real character comes near this length. */
const MAX_CHARACTER_UNITS = 64;
/** The invisible characters, and the Arabic tatweel, which only stretches a word. */
const IGNORED = /[\p{DI}\u0640]/gu;
/** The marks after these are accents. In other scripts they are vowels, and count. */
const ACCENTED = /([\d\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Arabic}\p{sc=Hebrew}])\p{M}+/gu;
/** These have no decomposition that would give their plain letters. */
const PLAIN_LETTERS: Record<string, string> = { ø: "o", ł: "l", đ: "d", ħ: "h", æ: "ae", œ: "oe" };

const LETTER = /[\p{L}\p{N}]/u;
const MARK = /\p{M}/u;
const EMOJI = /[\p{ExtPict}\p{Regional_Indicator}]/u;
const UNSPACED_SCRIPT =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Bopomofo}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

export type Kind = "separator" | "spaced" | "unspaced";

/** A mark has no kind of its own, and takes that of the character before it. */
export function kindOf(codePoint: string): Kind {
  if (EMOJI.test(codePoint)) return "unspaced";
  if (!LETTER.test(codePoint)) return "separator";
  return UNSPACED_SCRIPT.test(codePoint) ? "unspaced" : "spaced";
}

function foldCharacter(character: string): [codePoint: string, kind: Kind][] {
  const folded = character
    .slice(0, MAX_CHARACTER_UNITS)
    .normalize("NFKD")
    // JavaScript has no case folding. The way through upper case turns ß into ss, ς into σ and ı into i.
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .replace(IGNORED, "")
    .replace(ACCENTED, "$1")
    .normalize("NFC")
    .replace(/[øłđħæœ]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
  let kind: Kind = "separator";
  return [...folded].map((codePoint) => {
    if (!MARK.test(codePoint)) kind = kindOf(codePoint);
    return [codePoint, kind];
  });
}

export function fold(text: string): Folded {
  const folded: Folded = { words: "", starts: [], ends: [] };
  // A long message has few different characters.
  const known = new Map<string, ReturnType<typeof foldCharacter>>();
  let lastKind: Kind = "separator";
  for (const { 0: character, index } of text.matchAll(CHARACTER)) {
    const parts = known.get(character) ?? foldCharacter(character);
    known.set(character, parts);
    for (const [codePoint, kind] of parts) {
      const beginsWord = kind !== lastKind && folded.words !== "";
      lastKind = kind;
      if (kind === "separator") continue;
      folded.words += beginsWord ? ` ${codePoint}` : codePoint;
      while (folded.starts.length < folded.words.length) {
        folded.starts.push(index);
        folded.ends.push(index + character.length);
      }
    }
  }
  return folded;
}
