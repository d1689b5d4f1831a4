// Chats in many scripts, changes to them and searches in them, all drawn from a seed.
import { expect } from "vitest";
import { askAll, callerOn, Files, range, seededBytes, waitFor } from "../../server/support/index.js";
import type { Frame, Server } from "../../server/support/index.js";
import { searchableTextsOf, type Query } from "../../server/support/plain-search.js";

class Dice {
  private state: number;

  constructor(seed: string) {
    this.state = seededBytes(4, seed).readUInt32BE() || 1;
  }

  /** From 0 up to 1, by xorshift. */
  fraction(): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) / 2 ** 32;
  }

  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  oneIn(count: number): boolean {
    return this.between(1, count) === 1;
  }

  pick<T>(items: T[]): T {
    return items[this.between(0, items.length - 1)];
  }

  /** The first items are far more likely than the last, as the words of a language are. */
  pickSkewed<T>(items: T[]): T {
    return items[Math.floor((items.length + 1) ** this.fraction()) - 1];
  }
}

/** The syllables of each script. */
const SPACED = [
  "ka to mi ne su ra li in st é Ü ø ß ł æ ｋａ ﬁ e\u0301 Ka 7 42",
  "ка то ми не ё й Ра",
  "κα το μή νε ος Σα",
  "كَ تو مي نـ ر",
  "कि ता ब मे",
].map((syllables) => syllables.split(" "));
const UNSPACED = [
  "北 京 东 大 学 人 天 我 的 了 中 国 上 海 𠮷 手 机",
  "東 京 タ ワ ー か が に の ﾀ ﾊﾟ は",
  "서 울 에 한 국 하 어",
  "กิ น ข้ า ว ไ ท ย",
  "🎉 👍 🎂",
].map((syllables) => syllables.split(" "));
const SEPARATORS = [" ", " ", " ", " ", ", ", ". ", "\n", "-", "_", "'", "，", "。", " (", "\0", " * ", '" '];

const VOCABULARY_WORDS = 3000;
export const USERS = ["ann", "bo", "cy", "di"];
/** This user is deleted half way. */
const LEAVER = "ex";
const GROUPS = ["group:busy", "group:open", "group:quiet"];

export class SeededChats {
  private readonly dice: Dice;
  private readonly vocabulary: string[];
  /** Every text that was sent, also those that have been replaced or recalled since. */
  private readonly texts: string[] = [];
  /** Each message that was sent, as its author names it. */
  private readonly sent: { as: string; chat: string; seq: number }[] = [];
  private readonly files = new Map<string, string[]>();
  private authors = [...USERS, LEAVER];

  constructor(
    private readonly server: Server,
    seed: string,
  ) {
    this.dice = new Dice(seed);
    this.vocabulary = range(1, VOCABULARY_WORDS).map(() => {
      const syllables = this.dice.pickSkewed(this.dice.oneIn(2) ? SPACED : UNSPACED);
      return range(1, this.dice.between(1, 4))
        .map(() => this.dice.pick(syllables))
        .join("");
    });
  }

  /** Creates the groups, and uploads a few files for each user. */
  async begin(): Promise<void> {
    for (const chat of GROUPS) {
      const history = chat === "group:open" ? "all" : "joined";
      await this.server.admin("group.create", {
        group: chat.slice("group:".length),
        members: ["ann", "bo", LEAVER],
        history,
      });
    }
    for (const user of USERS) {
      const uploader = new Files(this.server, this.server.token(user));
      const names = range(1, 4).map(() => `${this.word()}_${this.word()} ${this.word()}.pdf`);
      this.files.set(user, await Promise.all(names.map((filename) => uploader.upload("a file", { filename }))));
    }
  }

  async join(user: string): Promise<void> {
    for (const chat of GROUPS) await this.server.admin("group.add", { chat, members: [user] });
  }

  async deleteLeaver(): Promise<void> {
    await this.server.admin("user.delete", { user: LEAVER });
    this.authors = USERS;
    const adminToken = this.server.token("admin", { admin: true });
    await waitFor(async () => (await this.server.post(adminToken, "unread", { as: LEAVER })).status === 200);
    // The direct chats with that user begin again at seq 1.
    await this.apply(USERS.map((as) => ({ type: "send", as, chat: `user:${LEAVER}`, text: this.text() })));
  }

  /** Makes that many requests: sends, and among them changes to the messages of earlier calls. */
  play(requests: number, percentChanges: number): Promise<void> {
    const isChange = () => this.sent.length > 0 && this.dice.between(1, 100) <= percentChanges;
    return this.apply(range(1, requests).map(() => (isChange() ? this.change() : this.send())));
  }

  /** Has one user clear the start of the busiest chat, and another leave a group and come back. */
  async changeViews(): Promise<void> {
    const { chats } = await callerOn(this.server, "bo").must("chats", { chat: GROUPS[0] });
    const seq = this.dice.between(1, Math.floor(chats[0].lastSeq / 2));
    await this.server.admin("clear", { as: "bo", chat: GROUPS[0], seq });
    const move = { chat: this.dice.pick(GROUPS.slice(1)), members: [this.dice.pick(USERS)] };
    for (const type of ["group.remove", "group.add"]) await this.server.admin(type, move);
    await this.server.admin("group.remove", { chat: GROUPS[2], members: [this.dice.pick(USERS)] });
  }

  /** A search that is mostly made from one of the messages, and the limits of its first pages. */
  query(messages: any[]): { query: Query; limits: number[] } {
    const { dice } = this;
    const message = dice.pick(messages);
    const source = dice.oneIn(6) ? undefined : dice.pick(searchableTextsOf(message));
    const characters = [...(source ?? dice.pick(this.texts))];
    const excerpt = () => {
      let start = dice.between(0, characters.length - 1);
      const atWordStart = !dice.oneIn(4);
      while (atWordStart && start > 0 && characters[start - 1] !== " ") start--;
      return characters.slice(start, start + dice.between(1, 16)).join("");
    };
    const wholeWords = (count: number) => {
      const words = characters.join("").split(" ");
      const start = dice.between(0, Math.max(words.length - count, 0));
      return words
        .slice(start, start + count)
        .join(" ")
        .slice(0, 30)
        .replace(/[\ud800-\udbff]$/, "");
    };
    const text = dice.pick([
      () => excerpt(),
      () => excerpt().toUpperCase(),
      () => `"${excerpt()}`,
      () => `"${wholeWords(2)}"`,
      () => `${wholeWords(1)} ${excerpt()}`,
      () => `"${wholeWords(2)}" ${excerpt()}`,
      () => this.word(),
      () => `${this.word()} ${this.word()}`,
    ])();
    const query = {
      text,
      chat: dice.oneIn(4) ? message.chat : undefined,
      from: dice.oneIn(5) ? message.from : undefined,
    };
    return { query, limits: range(1, dice.between(1, 4)).map(() => dice.pick([1, 1, 2, 3, 7, 20])) };
  }

  private word(): string {
    return this.dice.pickSkewed(this.vocabulary);
  }

  /** Mostly a line, but one in `longOneIn` is longer than a page of the index. */
  private text(longOneIn = 150): string {
    const { dice } = this;
    const words = dice.oneIn(longOneIn) ? dice.between(500, 3000) : dice.between(1, 10);
    const text = range(1, words)
      .map(() => this.word() + (dice.oneIn(5) ? "" : dice.pick(SEPARATORS)))
      .join("");
    this.texts.push(text);
    return text;
  }

  private send(): Frame {
    const { dice } = this;
    const as = dice.pick(this.authors);
    const chat = dice.oneIn(8) ? `user:${dice.pick(this.authors)}` : dice.pickSkewed([GROUPS[0], ...GROUPS]);
    const ownFiles = this.files.get(as);
    const files = ownFiles && dice.oneIn(40) ? [{ file: dice.pick(ownFiles) }] : undefined;
    return { type: "send", as, chat, text: this.text(), files };
  }

  private change(): Frame {
    const message = this.dice.pick(this.sent);
    if (this.dice.oneIn(3)) return { type: "recall", ...message };
    if (this.dice.oneIn(10)) return { type: "edit", ...message, data: { no: "text" } };
    return { type: "edit", ...message, text: this.text(20) };
  }

  /** Some requests are refused, since their author is no member or their message is gone. */
  private async apply(requests: Frame[]): Promise<void> {
    const answers = await askAll(this.server, requests);
    expect(answers.filter(({ type, code }) => type !== "ok" && code !== "not_found")).toEqual([]);
    for (const [index, { type, as, chat }] of requests.entries()) {
      if (type === "send" && answers[index].type === "ok") this.sent.push({ as, chat, seq: answers[index].seq });
    }
  }
}
