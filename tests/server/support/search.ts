import { join } from "node:path";
import { expect } from "vitest";
import { waitFor, type Frame, type Server } from "../../harness/index.js";
import { askAll } from "./large-group.js";
import { pluck, range } from "./values.js";

/** With this many later messages in its chat, a message is found through the full-text index and not by a scan. */
export const OLD_AFTER_MESSAGES = 1000;

/** Where a single server keeps its index. */
export const indexFolderOf = (server: Server) => join(server.dataDir, "store/search");

/** Someone whose requests must succeed. A `User` is one. */
export interface Caller {
  must(type: string, fields?: object): Promise<Frame>;
}

/** A caller who needs no token of their own, since an admin makes the requests `as` them. */
export const callerOn = (server: Server, as: string): Caller => ({
  must: (type, fields) => server.admin(type, { as, ...fields }),
});

/** One page of a search, asked for again until the index is not behind. */
export function searchPage(caller: Caller, request: object): Promise<Frame> {
  const probe = async () => {
    const page = await caller.must("search", request);
    return !page.behind && page;
  };
  return waitFor(probe, { what: `the index to catch up for ${JSON.stringify(request)}` });
}

/** All results of a search, in order. `limits` are those of its first pages, and the others are as long as can be. */
export async function searchAll(caller: Caller, text: string, fields: object = {}, limits: number[] = []) {
  const results: any[] = [];
  let page: string | undefined;
  for (let index = 0; index === 0 || page !== undefined; index++) {
    const limit = limits[index] ?? 100;
    const answer = await searchPage(caller, { text, limit, page, ...fields });
    expect(answer.results.length).toBeLessThanOrEqual(limit);
    if (page !== undefined) expect(answer.next, "a page that leads to itself").not.toBe(page);
    results.push(...answer.results);
    page = answer.next;
  }
  return results;
}

export const foundSeqs = async (caller: Caller, text: string, fields?: object): Promise<number[]> =>
  pluck(await searchAll(caller, text, fields), "seq");

export const foundTexts = async (caller: Caller, text: string, fields?: object): Promise<string[]> =>
  pluck(await searchAll(caller, text, fields), "text");

/** The texts that a search finds right now, whether or not the index is behind. */
export async function foundAtOnce(caller: Caller, text: string, fields?: object): Promise<string[]> {
  const texts: string[] = [];
  let page: string | undefined;
  do {
    const answer = await caller.must("search", { text, page, ...fields });
    texts.push(...pluck(answer.results, "text"));
    page = answer.next;
  } while (page !== undefined);
  return texts;
}

/** Has `as` send the texts in order, and returns their `ok`s. It is quick for thousands, and costs them no share. */
export async function sendAs(server: Server, as: string, chat: string, texts: string[]): Promise<Frame[]> {
  const answers = await askAll(
    server,
    texts.map((text) => ({ type: "send", as, chat, text })),
  );
  expect(answers.filter((answer) => answer.type !== "ok")).toEqual([]);
  return answers;
}

/** Texts that make those before them old. No test searches for their words. */
export const padding = () => range(1, OLD_AFTER_MESSAGES).map((n) => `zzpadding zz${n}`);
