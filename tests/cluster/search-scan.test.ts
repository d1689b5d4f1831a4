// Seeded searches, each compared with a plain scan of `history`. BIDA_SEARCH_SEED gives other chats and searches.
import { expect, test } from "vitest";
import { sharedS3 } from "../server/files/homes.js";
import { callerOn, ownScene, searchAll } from "../server/support/index.js";
import { PlainSearch, type Query } from "../server/support/plain-search.js";
import { balanced, range, runBida, sharedServices, urlOf, type Server } from "./support/index.js";
import { SeededChats, USERS } from "./support/seeded-chats.js";

const SEED = process.env.BIDA_SEARCH_SEED ?? "1";
const SEARCHES_PER_USER = 12;

const services = sharedServices();
const s3 = sharedS3();

interface Search {
  user: string;
  query: Query;
  limits: number[];
  results: any[];
}

async function compare(server: Server, chats: SeededChats): Promise<Search[]> {
  const searches: Search[] = [];
  for (const user of USERS) {
    const plain = await PlainSearch.of(callerOn(server, user));
    for (const { query, limits } of range(1, SEARCHES_PER_USER).map(() => chats.query(plain.messages))) {
      searches.push({ user, query, limits, results: await plain.expectSameFromServer(query, limits) });
    }
  }
  const counts = searches.map(({ results }) => results.length);
  expect(counts.filter((count) => count > 0).length, "searches that found something").toBeGreaterThan(
    counts.length / 3,
  );
  return searches;
}

/** Compares after each stage, so that the next one changes what is indexed already. Returns the last searches. */
async function playAndCompare(server: Server, seed: string): Promise<Search[]> {
  const chats = new SeededChats(server, seed);
  await chats.begin();
  for (const joiner of ["cy", "di"]) {
    await chats.play(1000, 5);
    await chats.join(joiner);
  }
  await chats.play(1500, 5);
  await compare(server, chats);

  await chats.play(600, 60);
  await chats.changeViews();
  await chats.deleteLeaver();
  await chats.play(400, 30);
  return compare(server, chats);
}

test(`one machine finds what a scan does, and its migrated copy gives identical results (seed ${SEED})`, async () => {
  const { server } = await ownScene();
  const searches = await playAndCompare(server, `folder ${SEED}`);
  await server.stop();

  const database = await services.postgres.newDatabase();
  const env = s3.bucket().env();
  const postgres = urlOf(database, services.postgres.port);
  expect(await runBida(["migrate", "--data", server.dataDir, "--postgres", postgres], { env })).toMatchObject({
    code: 0,
  });
  const node = await services.node(database, { env });
  for (const { user, query, limits, results } of searches) {
    expect(await searchAll(callerOn(node, user), query.text, query, limits), JSON.stringify(query)).toEqual(results);
  }
});

test(`two nodes find what a scan does (seed ${SEED})`, async () => {
  const database = await services.postgres.newDatabase();
  const env = s3.bucket().env();
  const nodes = await Promise.all([services.node(database, { env }), services.node(database, { env })]);
  await playAndCompare(balanced(nodes), `cluster ${SEED}`);
});
