import { beforeAll, describe, expect, test } from "vitest";
import { foundTexts, padding, pluck, searchAll, sendAs, sharedScene, type User } from "./support/index.js";

const scene = sharedScene();

/** A message, the queries that find it, and some that do not. */
type Case = [behaviour: string, text: string, finding: string[], missing: string[]];

// prettier-ignore
const CASES: Case[] = [
  ["any run of Chinese is found, down to one character", "我明天去北京大学开会",
    ["北京", "京", "我", "会", "京大", "去北京大学开", "我明天去北京大学开会", "开会 北京"], ["京北", "北大", "南京", "开会了", "北京 上海"]],
  ["a run does not reach over a separator", "东北，京剧 很好", ["东北", "京剧", "东北，京剧", "剧 很"], ["北京", "剧很"]],
  ["a run must occur whole, and not only each pair of its characters", "天地 地人 人天", ["天地", "地人"], ["天地人", "地人天"]],
  ["a character that repeats is counted", "哈哈哈", ["哈", "哈哈", "哈哈哈"], ["哈哈哈哈"]],
  ["characters beyond 16 bits are found", "𠮷野家で", ["𠮷", "𠮷野", "家で"], ["吉野", "𠮟"]],
  ["Japanese is found across kanji and kana", "東京タワーに行きました",
    ["東京", "タワー", "京タ", "ーに", "ワ", "行き", "ﾀﾜｰ"], ["京都", "たわー", "タワーズ"]],
  ["a voiced kana differs from its plain one, however it is written", "か\u3099っこう ﾊﾟﾝ",
    ["がっこう", "が", "パン"], ["かっこう", "か", "ハン", "ハ", "バン"]],
  ["Korean is found inside its words", "서울에서 만나요", ["서울", "울", "에서", "만나", "서울".normalize("NFD")], ["서우", "마", "부산"]],
  ["Thai is found without spaces, and its marks count", "ฉันชอบกินข้าวผัด", ["ข้าว", "กิน", "ชอบกิน", "ผ"], ["ขาว", "ข่าว"]],
  ["Lao, Khmer, Myanmar and Bopomofo are unspaced too", "ສະບາຍດີ សួស្តី မင်္ဂလာပါ ㄅㄆㄇㄈ", ["ບາຍ", "ស្តី", "ဂလာ", "ㄆㄇ"], ["ㄇㄆ"]],
  ["emoji are found, with or without a variation selector", "party🎉🎂 ❤\uFE0F", ["🎉", "🎂", "🎉🎂", "❤", "❤\uFE0F", '"party"'], ["🎂🎉", "👍"]],
  ["a change of script ends a word", "新iPhone手机15号", ['"iphone"', "手机", "iPhone手机", "机 iph", '"15"'], ["phone", "新手机"]],
  ["case does not matter", "Hello WORLD Привет ΟΔΟΣ", ["hello", "HELLO", "wOrLd", "привет", "ПРИВЕТ", '"οδος"', '"οδοσ"'], ["hallo"]],
  ["a sharp s is a double s", "Straße MASSE", ["strasse", "STRASSE", "straße", "maße"], ["strase"]],
  ["width and ligatures do not matter", "ＡＢＣ１２３ oﬃce plain", ["abc123", "office", "ｐｌａｉｎ"], ["123"]],
  ["accents do not matter, in the text or in the query", "Café nai\u0308ve resume Việt İstanbul",
    ['"cafe"', "cafe\u0301", "naive", "naïve", "résumé", "viet", "istanbul"], ["caffe"]],
  ["letters with a stroke, and joined letters, match their plain spelling", "Søren Łódź Đà Ħamrun ılık Æsir œuvre",
    ["soren", "lodz", '"da"', "hamrun", "ilik", "aesir", "oeuvre", "SØREN"], ["asir"]],
  ["Greek and Cyrillic lose their accents", "Αθήνα ёлка", ["αθηνα", "ΑΘΗΝΑ", "елка"], ["лка"]],
  ["Arabic and Hebrew lose their vowel marks, and Arabic its tatweel", "مَرْحَبًا جمـــيل שָׁלוֹם", ["مرحبا", "جميل", "שלום"], ["حبا"]],
  ["Indic scripts keep their vowel signs", "किताब पढ़ो", ["किताब", "किता"], ["कताब", "ताब"]],
  ["invisible characters vanish", "co\u00ADoper\u200Dation 上\u200B海", ['"cooperation"', "coop\u2060eration", "上海"], ["operation"]],
  ["punctuation, underscores and symbols only separate", "snake_case don't mei@example.com 3.14 a+b",
    ["case", '"snake"', "snake-case", '"don t"', "don’t", "example", "14", '"a b"'], ["snakecase", "dont", "314"]],
  ["all words must occur, in any order", "the quick brown fox", ["fox quick", "brown the", "fox fox"], ["quick dog", "dog quick"]],
  ["only the last word is a prefix", "international shipping rates",
    ["i", "in", "int", "inter", "rates ship", "international shipping r"], ["ship rates", "national", "shippings", 'ship "rates"']],
  ["a phrase has its words in order, with only separators between", "red, green...\nblue and yellow",
    ['"red green"', '"green blue"', '"red green blue"', 'yellow "red green"', '"red green" yel', '"blue and" "red green"'],
    ['"green red"', '"red blue"', '"red gree"', '"re green"', '"red green" "yellow and"']],
  ["typographic quotes make a phrase too", "one two three", ["“one two”", "„two three“"], ["“two one”", "„one three“", "“one tw”"]],
  ["an unclosed quote runs to the end, where its last word is a prefix", "alpha beta gamma",
    ['"alpha beta', '"alpha be', 'gamma "alpha b'], ['"beta alpha', '"alpha ga', '"alph beta']],
  ["a phrase may mix scripts", "我在 Google 工作过", ['"在 google 工作"', '"在google工"'], ['"我 google"', '"google 作"']],
  ["a phrase is found after a false start", "no no no yes", ['"no no yes"'], ['"no no no no"', '"yes no"']],
  ["a long word is told from one that begins like it", `${"long".repeat(50)}est`,
    [`"${"long".repeat(50)}est"`, "long".repeat(49)], [`${"long".repeat(50)}er`, `"${"long".repeat(50)}"`]],
  ["the end of a long message is found", `${"lorem ipsum 天天 ".repeat(3000)}finale 终点`, ["finale", "终点", '"天 finale"'], ["finales"]],
  ["the operators of FTS5 are plain text", "cats and dogs near home",
    ["cats AND dogs", "NEAR(cats dogs)", "-cats", "^dogs", "cats + home", "{cats}: dogs", "dogs*"],
    ["cats OR mice", "cats NOT mice", "cat* dogs", "text:cats"]],
  ["the operators of tsquery are plain text", "tea milk", ["tea & milk", "!tea", "milk <-> tea", "(tea", "tea:*", "'tea'", "tea\\"],
    ["tea | coffee", "tea & !coffee", "te:* milk", "tea:A"]],
  ["SQL is plain text", "Robert'); DROP TABLE students;--", ["'); drop table students;--", "robert%"], ["' OR 1=1 --", "r_bert", "%bert", "$1"]],
  ["NUL and other controls only separate", "before\0after\x01then\x1flast", ["after", "before\0after", '"after then"', "\0last"], ["beforeafter", "before\0never"]],
  ["a query without a word finds nothing", '?! ... * "" % _ \\', [], ["?!", "...", "*", '"', '""', "%", "_", "\\", " ", "\0", "\u200B"]],
];

// The server scans a chat's latest messages, and looks older ones up in a full-text index.
describe.each([
  ["a recent", () => []],
  ["an old", padding],
])("in %s message", (_, laterTexts) => {
  let alice: User;
  let chat: string;

  beforeAll(async () => {
    [alice] = scene.users("alice");
    chat = await scene.group([alice]);
    const upload = async (filename?: string) => ({
      file: await alice.files.upload("file bytes", filename ? { filename } : {}),
    });
    const files = await Promise.all(["Übersicht_2031.pdf", "季度报告.xlsx", undefined].map(upload));
    await alice.send(chat, "see attached", { files });
    await alice.must("send", { chat, files: [await upload("wordless.png")] });
    await alice.send(chat, "an order", { data: { hiddenkey: "hiddenvalue" } });
    await sendAs(scene.server, alice.name, chat, [...CASES.map(([, text]) => text), ...laterTexts()]);
  });

  async function expectFinding(text: string, finding: string[], missing: string[]): Promise<void> {
    const queries = [...finding, ...missing];
    const found = await Promise.all(queries.map((query) => foundTexts(alice, query)));
    expect(queries.filter((_, index) => found[index].includes(text))).toEqual(finding);
  }

  test.each(CASES)("%s", (_, text, finding, missing) => expectFinding(text, finding, missing));

  test("file names count together with the text, but a phrase stays within one of them", async () => {
    const finding = ["ubersicht", "2031", "报告", "attached pdf 季度", '"2031 pdf"', '"报告 xlsx"'];
    await expectFinding("see attached", finding, ['"attached ubersicht"', '"pdf 季度"', '"xlsx see"', "file bytes"]);
    expect(pluck(await searchAll(alice, "wordless"), "files")).toMatchObject([[{ name: "wordless.png" }]]);
  });

  test("data and the author's name are not searched", async () => {
    await expectFinding("an order", ["order"], ["hiddenkey", "hiddenvalue", alice.name]);
  });
});
