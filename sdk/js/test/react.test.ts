// Every test runs in StrictMode, on React's development build, and fails if React warns.

import { launchChromium, type Server } from "bida-tests/harness";
import { build, type BuildOptions } from "esbuild";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { sqliteStorage } from "../src/node.js";
import { connectDevice, fromTo, numbered, scratchFile, sendAll, startServer } from "./support/clients.js";

declare const app: any, window: any;
const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const site = createServer((_request, response) => response.setHeader("content-type", "text/html").end("<main></main>"));
let browser: Browser;

beforeAll(async () => {
  await once(site.listen(0, "127.0.0.1"), "listening");
  browser = await launchChromium();
});
afterAll(async () => {
  await browser?.close();
  site.close();
});

const shown = (page: Page) => page.evaluate(() => JSON.parse(document.querySelector("pre")?.textContent ?? "{}"));
const untilShown = (page: Page, fields: object) => expect.poll(() => shown(page)).toMatchObject(fields);
const propsOf = (server: Server, user: string) => ({ url: server.httpUrl, user, token: server.token(user) });
const render = (page: Page, props: object) => page.evaluate((props) => app.render(props), props);

describe.each([
  ["18", { react: "react-18", "react-dom": "react-dom-18" }],
  ["19", {}],
])("React %s", (major, reactAliases) => {
  let script: string;
  let rendering: { renderApp(props: object): string; renderWithoutProvider(): string };

  async function bundle(entry: string, sdk: string, options: BuildOptions) {
    const alias = { ...reactAliases, bida: path(sdk), "bida/react": path("../src/react/index.ts") };
    const common = { bundle: true, write: false, jsx: "automatic", absWorkingDir: path("."), alias } as const;
    return (await build({ entryPoints: [path(entry)], ...options, ...common })).outputFiles[0].text;
  }

  beforeAll(async () => {
    script = await bundle("react/browser.tsx", "../src/index.ts", { globalName: "app" });
    const forNode = { platform: "node", external: ["ws", "better-sqlite3"] } satisfies BuildOptions;
    const module = { exports: {} as typeof rendering };
    const load = new Function("module", "require", await bundle("react/server.tsx", "../src/node.ts", forNode));
    load(module, createRequire(import.meta.url));
    rendering = module.exports;
  });

  async function newPage() {
    const profile = await browser.newContext();
    onTestFinished(() => profile.close());
    const page = await profile.newPage();
    const complaints: string[] = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => {
      // The browser itself warns of a socket that is closed while it connects.
      if (message.text().startsWith("WebSocket connection")) return;
      if (["error", "warning"].includes(message.type())) complaints.push(message.text());
    });
    onTestFinished(() => expect(complaints).toEqual([]));
    await page.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}`);
    await page.addScriptTag({ content: script });
    expect(await page.evaluate(() => app.version.split(".")[0])).toBe(major);
    return page;
  }

  test("the hooks follow the server, and page both ways", async () => {
    const server = await startServer();
    await sendAll(server, fromTo("bob", "alice", numbered(300)));
    const page = await newPage();
    await render(page, { ...propsOf(server, "alice"), around: 1 });
    const texts = numbered(300);
    const seqs = texts.map(Number);
    await untilShown(page, { state: "online", chats: ["user:bob"], unread: 300, lastSeq: 300, isBobOnline: false });
    await untilShown(page, { texts: texts.slice(-50), hasOlder: true, loading: false });
    await untilShown(page, { window: seqs.slice(0, 50), windowHasNewer: true });
    await page.evaluate(() => Promise.all([app.latest.loadOlder(10), app.latest.window.loadNewer(5)]));
    await untilShown(page, { texts: texts.slice(-60), window: seqs.slice(0, 55) });
    await page.evaluate(() => app.latest.window.moveTo());
    await untilShown(page, { window: expect.arrayContaining([300]), windowHasNewer: false });

    const bob = await connectDevice(server, "bob");
    const typing = setInterval(() => bob.chat("user:alice").setTyping(), 100);
    onTestFinished(() => clearInterval(typing));
    await untilShown(page, { typing: ["bob"], isBobOnline: true });
    await server.admin("profile.set", { as: "bob", name: "Bob" });
    await untilShown(page, { bobsName: "Bob" });
    await page.evaluate(() => app.latest.chat.send({ text: "Hi" }).then(() => {}));
    await untilShown(page, { texts: [...texts.slice(-60), "Hi"], lastSeq: 301, outbox: 0 });

    const props = propsOf(server, "alice");
    await render(page, { ...props, query: "29" });
    await untilShown(page, { found: ["299", "298"], isSearching: false });
    await page.evaluate(() => app.latest.search.loadMore());
    await untilShown(page, { found: ["299", "298", "297", "296"] });
    await render(page, { ...props, query: " " });
    await untilShown(page, { found: [], isSearching: false });
  });

  test("a file shows its progress and its local link, and then the server's, which renews itself", async () => {
    const server = await startServer("--link-lifetime", "3s");
    const page = await newPage();
    await page.evaluate(
      (props) => {
        const released = new Promise((resolve) => (window.release = resolve));
        const held = (url: string, init: RequestInit) => released.then(() => fetch(url, init));
        app.render({ ...props, open: (options: object) => app.Bida.open({ ...options, fetch: held }) });
      },
      propsOf(server, "alice"),
    );
    await untilShown(page, { state: "online" });
    await page.evaluate(() => app.latest.chat.send({ files: [new Blob(["Hello"])] }).then(() => {}));
    await untilShown(page, { link: expect.stringMatching(/^blob:/), progress: { sentBytes: 0, totalBytes: 5 } });
    await page.evaluate(() => window.release());
    await untilShown(page, { link: expect.stringContaining(`${server.httpUrl}/v1/files/`) });
    const { link, progress } = await shown(page);
    expect(progress).toBeUndefined();
    await expect.poll(async () => (await shown(page)).link).not.toBe(link);
    expect((await shown(page)).link).toContain(server.httpUrl);
  });

  test("a new token function is used at the next need, and does not reopen the client", async () => {
    const server = await startServer();
    const page = await newPage();
    await page.evaluate(
      (props) => {
        window.opened = [];
        window.renderWith = (token: unknown) => {
          const open = (options: object) => (window.opened.push(options), app.Bida.open(options));
          app.render({ ...props, token, open });
        };
        window.renderWith(() => props.token);
      },
      propsOf(server, "alice"),
    );
    await untilShown(page, { state: "online" });
    await page.evaluate(() => window.renderWith(async () => "the next"));
    await expect.poll(() => page.evaluate(() => window.opened[0].token())).toBe("the next");
    await page.evaluate(() => window.renderWith("a string"));
    await expect.poll(() => page.evaluate(() => window.opened[0].token())).toBe("a string");
    expect(await page.evaluate(() => window.opened.length)).toBe(1);
    expect(await shown(page)).toMatchObject({ state: "online" });
  });

  test("no render for one user has another's data, and no client gets another's token", async () => {
    const server = await startServer();
    await sendAll(server, [...fromTo("bob", "alice", ["for alice"]), ...fromTo("bob", "carol", ["for carol"])]);
    const page = await newPage();
    await page.evaluate(() => {
      window.opened = [];
      window.openClient = async (options: object) => {
        const client = await app.Bida.open(options);
        window.opened.push({ ...options, client });
        return client;
      };
    });
    const users = ["alice", "carol", "alice"].map((user) => propsOf(server, user));
    for (const props of users) {
      await page.evaluate((props) => app.render({ ...props, open: window.openClient }), props);
      await untilShown(page, { state: "online", texts: [`for ${props.user}`], unread: 1 });
    }
    await render(page, { ...users[0], user: undefined });
    await untilShown(page, { state: "stopped", reason: "logged_out", loading: false });

    for (const { user, clientUser, texts, chats, unread } of await page.evaluate(() => app.renders)) {
      if (clientUser) expect([clientUser, texts]).toEqual([user, texts.map(() => `for ${user}`)]);
      else expect([texts, chats, unread]).toEqual([[], [], 0]);
    }
    const tokens = await page.evaluate(() => window.opened.map(({ token }) => token()));
    expect(tokens).toEqual(users.map(({ token }) => token));
    const states = () => page.evaluate(() => window.opened.map(({ client }) => client.status.get().state));
    await expect.poll(states).toEqual(["stopped", "stopped", "stopped"]);
  });

  test("a SQLite file is never opened twice, however quickly the provider comes and goes", async () => {
    const server = await startServer();
    const page = await newPage();
    const file = scratchFile();
    const calls: string[] = [];
    const storages = new Map<number, any>();
    let mayOpen = Promise.resolve();
    await page.exposeFunction("onDisk", async (id: number, method: string, argument: unknown) => {
      if (!storages.has(id)) storages.set(id, sqliteStorage(file));
      if (method === "open" || method === "close") calls.push(method);
      if (method === "open") await mayOpen;
      return storages.get(id)[method](argument);
    });
    await page.evaluate(() => {
      let lastId = 0;
      window.openOnDisk = (options: object) => {
        const id = ++lastId;
        const method = (name: string) => [name, (argument: unknown) => window.onDisk(id, name, argument)];
        const storage = Object.fromEntries(["open", "get", "scan", "write", "close"].map(method));
        return app.Bida.open({ ...options, storage });
      };
    });
    async function mount(providerKey: number) {
      const props = { ...propsOf(server, "alice"), providerKey };
      await page.evaluate((props) => {
        document.querySelector("pre")?.setAttribute("data-old", "");
        app.render({ ...props, open: window.openOnDisk });
      }, props);
      await page.waitForSelector("pre:not([data-old])");
    }

    await mount(1);
    await untilShown(page, { state: "online" });
    expect(calls).toEqual(["open"]);
    let release!: () => void;
    mayOpen = new Promise((resolve) => (release = resolve));
    await mount(2);
    await expect.poll(() => calls).toEqual(["open", "close", "open"]);
    await mount(3);
    await mount(4);
    release();
    await untilShown(page, { state: "online" });
    await page.evaluate(() => app.unmount());
    await expect.poll(() => calls).toEqual(["open", "close", "open", "close", "open", "close"]);
  });

  test("a failure to open shows in the status, and the next props are tried", async () => {
    const server = await startServer();
    const page = await newPage();
    await render(page, { ...propsOf(server, "alice"), url: "chat.example.com" });
    await untilShown(page, { state: "stopped", reason: "invalid", loading: false });
    await render(page, propsOf(server, "alice"));
    await untilShown(page, { state: "online" });
  });

  test("a server opens nothing, and its page hydrates, also the part that comes after the client is open", async () => {
    const server = await startServer();
    await sendAll(server, fromTo("bob", "alice", ["Hello"]));
    const props = propsOf(server, "alice");
    const html = rendering.renderApp({ ...props, open: () => expect.unreachable() });
    const page = await newPage();
    await page.evaluate((html) => {
      document.querySelector("main")!.innerHTML = html;
      window.serverOutput = document.querySelector("output");
      app.gate.closed = new Promise((resolve) => (window.openGate = resolve));
    }, html);
    expect(await shown(page)).toMatchObject({ state: "connecting", texts: [], loading: true });
    await page.evaluate((props) => app.hydrate(props), props);
    await untilShown(page, { texts: ["Hello"], unread: 1 });
    await page.evaluate(() => window.openGate((app.gate.closed = undefined)));
    await expect.poll(() => page.evaluate(() => window.serverOutput.textContent)).toBe("1");
  });

  test("the app's own client hydrates although it has data already, and is left open", async () => {
    const server = await startServer();
    await sendAll(server, fromTo("bob", "alice", ["Hello"]));
    const page = await newPage();
    await page.evaluate(
      async ({ html, ...options }) => {
        document.querySelector("main")!.innerHTML = html;
        const client = (window.client = await app.Bida.open(options));
        await new Promise((resolve) => client.unread.subscribe((unread: number) => unread && resolve(unread)));
        app.hydrate({ client });
      },
      { ...propsOf(server, "alice"), html: rendering.renderApp({ client: undefined }) },
    );
    await untilShown(page, { clientUser: "alice", texts: ["Hello"] });
    const stored = await page.evaluate(async () => {
      app.unmount();
      return (await window.client.chat("user:bob").send({ text: "Still here" })).stored;
    });
    expect(stored).toMatchObject({ seq: 2 });
  });

  test("a hook outside a provider says what is missing", () => {
    expect(() => rendering.renderWithoutProvider()).toThrow("need a <BidaProvider>");
  });
});
