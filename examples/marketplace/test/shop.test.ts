import { httpCall, launchChromium, Process, Server, TEST_SECRET, WAIT_TIMEOUT_MS } from "bida-tests/harness";
import { randomBytes } from "node:crypto";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { EXAMPLE_DIR, serveFlags } from "./guide.js";

const BIDA_WEBHOOK_SECRET = `whsec_${randomBytes(32).toString("base64")}`;
const pageErrors: string[] = [];
let browser: Browser;
let bida: Server;
let shop: Process;
let shopUrl = "http://127.0.0.1:0";

async function startShop(): Promise<void> {
  const env = { PORT: new URL(shopUrl).port, BIDA_URL: bida.httpUrl, BIDA_SECRET: TEST_SECRET, BIDA_WEBHOOK_SECRET };
  shop = new Process(["node", "dist/main.js"], { cwd: EXAMPLE_DIR, env });
  [shopUrl] = await shop.waitForOutput("stdout", /http:\S+(?=\n)/);
}

beforeAll(async () => {
  [browser, bida] = await Promise.all([launchChromium(), Server.start()]);
  await startShop();
  await bida.restart({ args: serveFlags(shopUrl), env: { BIDA_WEBHOOK_SECRET } });
});
afterAll(() => Promise.all([browser?.close(), bida?.dispose(), shop?.kill()]));
afterEach(() => expect(pageErrors.splice(0)).toEqual([]));

async function signIn(user: string): Promise<Page> {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  page.setDefaultTimeout(WAIT_TIMEOUT_MS);
  page.on("pageerror", (error) => pageErrors.push(String(error)));
  await page.goto(`${shopUrl}/sign-in?user=${user}`);
  await page.locator("#badge:not(:empty)").waitFor();
  return page;
}

async function say(page: Page, ...lines: string[]): Promise<void> {
  for (const line of lines) {
    await page.getByLabel("Message").fill(line);
    await page.keyboard.press("Enter");
  }
}

const as = (user: string) => ({ headers: { cookie: `user=${user}` } });
const press = (page: Page, name: string) => page.getByRole("button", { name }).click();
const messagesOn = (page: Page) => expect.poll(() => page.locator("li").allTextContents());
const phoneOf = (user: string) => expect.poll(async () => (await httpCall(`${shopUrl}/phone`, as(user))).json);

test("a buyer's messages are moderated, reach the seller's phone, and are read and answered", async () => {
  const mei = await signIn("mei");
  await press(mei, "Ask the seller");
  await say(mei, "Is it <b>new</b>?", "Can I pay by gift card?", "Call +1 555 0100 200");
  await phoneOf("omar").toEqual([
    { from: "mei", title: "mei", body: "Call [number removed]", badge: 2, collapseKey: "user:mei" },
  ]);

  const omar = await signIn("omar");
  expect(await omar.locator("#badge").textContent()).toBe("2");
  await press(omar, "user:mei (2)");
  await say(omar, "Nearly");
  await messagesOn(omar).toEqual(["mei: Is it <b>new</b>?", "mei: Call [number removed]", "omar: Nearly (read)"]);
  await messagesOn(mei).toEqual([
    "mei: Is it <b>new</b>? (read)",
    "mei: Call [number removed] (read)",
    "omar: Nearly",
    "mei: Can I pay by gift card? (Please pay through the shop.)",
  ]);
});

test("an order that is placed twice, once while Bida is down, has one group and one notice", async () => {
  await bida.stop();
  const placed = httpCall(`${shopUrl}/orders?listing=bike`, { method: "POST", ...as("noor") });
  await bida.restart();
  const { chat } = (await placed).json;
  const noor = await signIn("noor");
  await press(noor, "Buy");
  await messagesOn(noor).toEqual(["shop: noor ordered: City bike"]);
  await phoneOf("support").toEqual([
    { from: "shop", title: "City bike", body: "noor ordered: City bike", badge: 1, collapseKey: chat },
  ]);
  expect((await bida.call("omar", "history", { chat })).messages).toMatchObject([{ system: true }]);
});

test("a message waits in the outbox while the shop is down, and is then checked", async () => {
  const noor = await signIn("noor");
  await press(noor, "Ask the seller");
  await shop.kill();
  await say(noor, "Ring 555-0100-200");
  await messagesOn(noor).toEqual(["noor: Ring 555-0100-200 (pending)"]);
  const meanwhile = await bida.post(bida.token("noor"), "send", { id: "n1", chat: "user:omar", text: "Hello" });
  expect(meanwhile.status).toBe(503);
  await startShop();
  await messagesOn(noor).toEqual(["noor: Ring [number removed] (sent)"]);
});

test("buyers cannot write to each other", async () => {
  const answer = await bida.post(bida.token("mei"), "send", { id: "m1", chat: "user:noor", text: "Hello" });
  expect(answer).toMatchObject({ status: 403, json: { code: "rejected", message: "You can only write to sellers." } });
});

test("a reaction cannot carry a phone number past the moderation", async () => {
  const { seq } = await bida.call("omar", "send", { chat: "user:noor", text: "Still for sale" });
  const react = (emoji: string) =>
    bida.post(bida.token("noor"), "react", { id: emoji, chat: "user:omar", seq, emoji, on: true });
  expect(await react("call 555 0100")).toMatchObject({ status: 403, json: { code: "rejected" } });
  expect(await react("👍")).toMatchObject({ status: 200 });
});

test("a deleted account leaves nothing on its page or on others' phones, and can start again", async () => {
  const mei = await signIn("mei");
  await press(mei, "Ask the seller");
  await say(mei, "My address");
  await phoneOf("omar").toContainEqual(expect.objectContaining({ body: "My address" }));
  mei.once("dialog", (dialog) => dialog.accept());
  await press(mei, "Delete my account");
  await mei.getByText("Your account was deleted.").waitFor();
  await messagesOn(mei).toEqual([]);
  await phoneOf("omar").not.toContainEqual(expect.objectContaining({ from: "mei" }));

  const askWithNewToken = async () => {
    const { token } = (await httpCall(`${shopUrl}/chat-session`, as("mei"))).json;
    return (await bida.post(token, "chats", {})).json;
  };
  await expect.poll(askWithNewToken).toMatchObject({ type: "ok", chats: [] });
});

test.each(["/bida/webhook", "/bida/check", "/chat-session"])("%s refuses a stranger", async (path) => {
  const body = path.startsWith("/bida/") ? { type: "message.unread", data: { user: "mei" } } : undefined;
  expect((await httpCall(shopUrl + path, { body })).status).toBe(401);
});
