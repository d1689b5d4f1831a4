import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { ME, serveChat, storedTexts, tell } from "./host";
import { button, chatRow, composer, expectAll, expectTexts, heard, importKit, say, tag, useStage } from "./stage";

const embed = useStage();

/** Tabs elect their leader with a Web Lock. A second client in a page opens no socket, but does wait for that lock. */
function waitingClients(page: Page): Promise<number> {
  return page.evaluate(async () => (await navigator.locks.query()).pending!.length);
}

/**
 * All that the origin keeps in localStorage and IndexedDB, as text. Playwright's `storageState` would leave each
 * database open, which holds up its deletion.
 */
function deviceCopy(page: Page): Promise<string> {
  return page.evaluate(async () => {
    const result = <T>(request: IDBRequest<T>) =>
      new Promise<T>((resolve, reject) => {
        request.onsuccess = () => resolve(request.result);
        request.onerror = () => reject(request.error);
      });
    const kept: unknown[] = [{ ...localStorage }];
    for (const { name } of await indexedDB.databases()) {
      const database = await result(indexedDB.open(name!));
      for (const store of database.objectStoreNames) {
        kept.push(await result(database.transaction(store).objectStore(store).getAll()));
      }
      database.close();
    }
    return JSON.stringify(kept);
  });
}

test("one token serves all of a user's elements, whose one client closes when the last is removed", async () => {
  const server = await serveChat();
  await tell(server, "bob", ME, "Hello");
  const body = tag(server, "inbox") + tag(server, "conversation", 'chat="user:bob"') + tag(server, "unread");
  const script = `${importKit(server)} document.querySelector("bida-inbox").token = tokenOf(${ME});`;
  const { page, sockets } = await embed(server, body, { script });
  await chatRow(page, "bob").waitFor();
  await expectTexts(page, ["Hello"]);
  expect(await waitingClients(page)).toBe(0);

  await page.locator("bida-inbox").evaluate((inbox) => inbox.remove());
  await page.locator("bida-conversation").evaluate((moved) => document.body.append(moved));
  await tell(server, "bob", ME, "Still there?");
  await expectTexts(page, ["Hello", "Still there?"]);
  expect(sockets).toEqual({ opened: 1, closed: 0 });

  await page.evaluate(() => document.body.replaceChildren());
  await expect.poll(() => sockets.opened - sockets.closed).toBe(0);
  await expect.poll(() => page.evaluate(() => navigator.locks.query())).toEqual({ held: [], pending: [] });
});

test("a badge goes on getting tokens after the element that brought the function is removed", async () => {
  const server = await serveChat();
  const { page } = await embed(server, tag(server, "inbox") + tag(server, "unread"), { script: importKit(server) });
  let issued = 0;
  await page.exposeFunction("briefToken", () => {
    issued++;
    return server.token(ME, { ttlSeconds: 2 });
  });
  await page.locator("bida-inbox").evaluate((inbox: any) => (inbox.token = (window as any).briefToken));
  await expect.poll(() => issued).toBeGreaterThan(0);

  await page.locator("bida-inbox").evaluate((inbox) => inbox.remove());
  const issuedBefore = issued;
  await expect.poll(() => issued).toBeGreaterThan(issuedBefore);
});

test("elements of two users on one page each show their own side", async () => {
  const server = await serveChat();
  const mine = tag(server, "conversation", 'id="mine" chat="user:bob"');
  const bobs = `<bida-conversation id="bobs" url="${server.httpUrl}" user="bob" chat="user:${ME}"></bida-conversation>`;
  const { page, sockets } = await embed(server, mine + bobs);
  await say(page.locator("#mine"), "Hello");
  await expectAll(page.locator("#mine .message.mine .text"), ["Hello"]);
  await expectAll(page.locator("#bobs .message:not(.mine) .text"), ["Hello"]);
  expect(sockets).toEqual({ opened: 2, closed: 0 });
});

test("after a change of user, nothing of the earlier one is ever shown", async () => {
  const server = await serveChat();
  await server.call("bob", "send", { chat: `user:${ME}`, text: "private message", data: { card: "private card" } });
  await tell(server, "bob", "carol", "Hello Carol");
  const { page, sockets } = await embed(server, tag(server, "inbox"));
  const inbox = page.locator("bida-inbox");
  await inbox.evaluate((element: any) => (element.renderData = ({ data }: any) => new Text(data.card)));
  await chatRow(page, "bob").click();
  await page.getByText("private card").waitFor();
  await composer(page).fill("private draft");

  await inbox.evaluate((element: any) => {
    const shown: string[] = ((window as any).shown = []);
    const record = () => shown.push(element.innerHTML + element.shadowRoot.innerHTML);
    new MutationObserver(record).observe(element.shadowRoot, { subtree: true, childList: true, characterData: true });
    requestAnimationFrame(record);
    Object.assign(element, { user: "carol", token: (window as any).tokenOf("carol") });
  });
  await expectAll(page.locator(".chat-preview"), ["Hello Carol"]);
  expect(await inbox.getAttribute("chat")).toBeNull();
  await chatRow(page, "bob").click();
  await expectTexts(page, ["Hello Carol"]);
  expect(await composer(page).inputValue()).toBe("");
  expect(await page.evaluate(() => (window as any).shown.join())).not.toContain("private");
  await expect.poll(() => sockets).toEqual({ opened: 2, closed: 1 });
});

test("properties that were set before the element was defined take effect, and can be changed later", async () => {
  const server = await serveChat();
  await tell(server, "bob", ME, "Hello");
  await tell(server, "carol", ME, "Thanks");
  const script = `
    Object.assign(document.querySelector("bida-conversation"), {
      url: "${server.httpUrl}",
      user: "${ME}",
      chat: "user:bob",
      token: tokenOf(${ME}),
      strings: { composer: { placeholder: "Ask the seller" } },
      displayName: (user) => user.toUpperCase(),
    });
    import("${server.httpUrl}/bida-ui.js");`;
  const { page } = await embed(server, "<bida-conversation></bida-conversation>", { script });
  await expectTexts(page, ["Hello"]);
  await page.getByPlaceholder("Ask the seller").waitFor();
  await expectAll(page.locator(".chat-title"), ["BOB"]);

  await page.locator("bida-conversation").evaluate((element: any) => (element.chat = "user:carol"));
  await expectTexts(page, ["Thanks"]);
});

test("an element shows the host's own client, and leaves it open when it is removed", async () => {
  const server = await serveChat();
  await tell(server, "bob", ME, "Hello");
  const script = `
    import { Bida } from "${server.httpUrl}/bida-ui.js";
    Bida.open({ url: "${server.httpUrl}", user: "${ME}", token: tokenOf(${ME}) }).then((client) => {
      window.client = document.querySelector("bida-conversation").client = client;
    });`;
  const { page, sockets } = await embed(server, '<bida-conversation chat="user:bob"></bida-conversation>', { script });
  await expectTexts(page, ["Hello"]);
  await page.locator("bida-conversation").evaluate((element) => element.remove());
  await page.evaluate(async () => void (await (window as any).client.chat("user:bob").send({ text: "Hi" })));
  await expect.poll(() => storedTexts(server)).toEqual(["Hello", "Hi"]);
  expect(sockets).toEqual({ opened: 1, closed: 0 });
});

test("signOut() erases the device's messages and drafts, and stops every element in every tab", async () => {
  const server = await serveChat();
  await tell(server, "bob", ME, "private message");
  const body = tag(server, "inbox", 'chat="user:bob"') + tag(server, "conversation", 'chat="user:bob"');
  const { page, sockets } = await embed(server, body);
  const inbox = page.locator("bida-inbox");
  await expectTexts(inbox, ["private message"]);
  const other = await page.context().newPage();
  await other.goto(page.url());
  await composer(inbox).fill("private draft");
  await expect.poll(() => composer(other).first().inputValue()).toBe("private draft");
  const copy = await deviceCopy(page);
  expect(copy).toContain("private message");
  expect(copy).toContain("private draft");

  await inbox.evaluate((element: any) => element.signOut());
  for (const tab of [page, other]) {
    await expectAll(tab.getByRole("heading"), ["You are signed out", "You are signed out"]);
  }
  expect(await deviceCopy(page)).not.toContain("private");
  expect((await heard(page, "bida-status")).at(-1)).toMatchObject({ state: "stopped", wiped: true });
  await expect.poll(() => sockets.opened - sockets.closed).toBe(0);
});

test("a missing setting is named, and the element starts once it has them all", async () => {
  const server = await serveChat();
  await tell(server, "bob", ME, "Hello");
  const { page } = await embed(server, "<bida-conversation></bida-conversation>");
  const element = page.locator("bida-conversation");
  const set = (settings: object) => element.evaluate((found, values) => void Object.assign(found, values), settings);

  await page.getByText("<bida-conversation> is not set up").waitFor();
  await page.getByText("Set its url attribute").waitFor();
  await set({ url: server.httpUrl });
  await page.getByText("Set its user attribute").waitFor();
  await set({ user: ME });
  await page.getByText("Set its token property").waitFor();
  await set({ token: server.token(ME), chat: "bob" });
  await page.getByText("Set its chat attribute").waitFor();
  await set({ chat: "user:bob" });
  await expectTexts(page, ["Hello"]);
});

/** Each mistake as the settings that differ from good ones, and what the element must then say. */
const MISTAKES: [mistake: string, settings: string, says: RegExp][] = [
  ["a url with another scheme", `{ url: "ftp://127.0.0.1" }`, /is not set up.*url/i],
  ["a url that is not a chat server's", `{ url: location.origin }`, /The server cannot be reached/],
  ["a user that cannot be an id", `{ user: "a\\nb" }`, /is not set up.*user/i],
  ["another user's token", `{ token: tokenOf("bob") }`, /The token is another user’s/],
  [
    "a token that is a web page",
    `{ token: async () => "<h1>Not found</h1>" }`,
    /what the token function returned is not a token/,
  ],
  ["a token function that throws", `{ token: async () => { throw new Error("not logged in"); } }`, /not logged in/],
  ["a token function that returns no string", `{ token: () => fetch("/chat-token") }`, /token.*string/i],
];

test.for(MISTAKES)(
  "%s is explained, and reconnect() starts the chat once it is corrected",
  async ([, settings, says]) => {
    const server = await serveChat();
    await tell(server, "bob", ME, "Hello");
    const script = `${importKit(server)}
    const inbox = document.querySelector("bida-inbox");
    const good = { url: "${server.httpUrl}", user: "${ME}", token: tokenOf(${ME}) };
    Object.assign(inbox, good, ${settings});
    document.querySelector("#correct").onclick = () => Object.assign(inbox, good).reconnect();`;
    const { page } = await embed(server, '<button id="correct">Correct</button><bida-inbox></bida-inbox>', { script });
    await expect.poll(() => page.locator(".kit").textContent()).toMatch(says);
    await button(page, "Correct").click();
    await chatRow(page, "bob").waitFor();
  },
);
