import type { Server } from "bida-tests/harness";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { button, chatRow, connected, expectTexts, row, say, sendNumbered, useStage } from "./stage";

const { serve, signIn } = useStage();
const UNLIMITED = ["--demo", "--rate-limit", "0"];

/** The numbered messages whose bubbles are at least partly in view. */
function inView(page: Page): Promise<number[]> {
  return page.locator(".scroller").evaluate((scroller) => {
    const { top, bottom } = scroller.getBoundingClientRect();
    return [...scroller.querySelectorAll(".bubble")]
      .filter((bubble) => bubble.getBoundingClientRect().bottom > top && bubble.getBoundingClientRect().top < bottom)
      .map((bubble) => parseInt(bubble.querySelector(".text")!.textContent!));
  });
}

async function readSeqOf(server: Server): Promise<number> {
  const { chats } = await server.call("alice", "chats");
  return chats.find(({ chat }: any) => chat === "user:bob").readSeq;
}

function belowTheLine(page: Page) {
  return expect.poll(() => page.locator(".message-row:has(.divider.unread) .text").allTextContents());
}

/** The list stands at `firstUnread`, and what the server counts as read ends with what is on screen. */
async function expectReadingAt(page: Page, server: Server, firstUnread: number): Promise<void> {
  await belowTheLine(page).toEqual([String(firstUnread)]);
  await expect.poll(() => inView(page)).toContain(firstUnread);
  await expect.poll(async () => (await inView(page)).at(-1)! - (await readSeqOf(server))).toBeOneOf([0, 1]);
  expect(await readSeqOf(server)).toBeLessThan(firstUnread + 20);
}

/** Alice has read 20 messages from Bob. */
async function serveReadChat(): Promise<Server> {
  const server = await serve(UNLIMITED);
  await sendNumbered(server, 1, 20);
  await server.call("alice", "read", { chat: "user:bob", seq: 20 });
  return server;
}

test("300 unread messages open at the first, only those seen are read, the place is kept, and a button leads to the end", async () => {
  const server = await serveReadChat();
  await sendNumbered(server, 21, 320);
  await server.call("carol", "send", { chat: "user:alice", text: "Elsewhere" });
  const page = await signIn(server, "alice");
  await chatRow(page, "bob").click();
  await expectReadingAt(page, server, 21);

  await page.locator(".scroller").evaluate((scroller) => scroller.scrollBy(0, 500));
  await expect.poll(() => readSeqOf(server)).toBeGreaterThan(35);
  const place = await inView(page);
  await chatRow(page, "carol").click();
  await expectTexts(page, ["Elsewhere"]);
  await chatRow(page, "bob").click();
  await expect.poll(async () => (await inView(page))[0]).toBe(place[0]);
  await page.reload();
  await expect.poll(async () => (await inView(page))[0]).toBe(place[0]);
  expect(await readSeqOf(server)).toBeLessThan(60);

  await button(page, "Go to the latest message").click();
  await expect.poll(() => inView(page)).toContain(320);
  await expect.poll(() => readSeqOf(server)).toBe(320);
});

test("a restored tab that catches up on 300 messages stays at the first of them", async () => {
  const server = await serveReadChat();
  const page = await signIn(server, "alice", "user:bob");
  await row(page, "20").waitFor();
  await page.goto("about:blank");
  await sendNumbered(server, 21, 320);
  await page.goBack();
  await expectReadingAt(page, server, 21);
});

test("a hidden page reads nothing, and shows the first of what came meanwhile", async () => {
  const server = await serveReadChat();
  const page = await signIn(server, "alice", "user:bob");
  await row(page, "20").waitFor();
  const setHidden = (hidden: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  await setHidden(true);
  await sendNumbered(server, 21, 1500);
  await expect.poll(() => page.title()).toBe("(1480) Bida");
  expect(await readSeqOf(server)).toBe(20);
  await setHidden(false);
  await expectReadingAt(page, server, 21);
});

test("offline, a chat whose first unread message is not on the device is not read, and goes there once online", async () => {
  const server = await serveReadChat();
  await sendNumbered(server, 21, 320);
  const page = await signIn(server, "alice");
  await page.getByLabel("300 unread messages").waitFor();
  await server.stop();
  await page.getByText("The server cannot be reached").waitFor();
  await page.clock.install();
  await chatRow(page, "bob").click();
  await page.getByText("Earlier messages load once you are online").waitFor();
  await page.clock.runFor(3_000);
  expect(await page.title()).toBe("(300) Bida");

  await server.restart();
  await connected(page);
  await expectReadingAt(page, server, 21);
});

test("the line stands above the first message from someone else, and a message that one watches arrive gets none", async () => {
  const server = await serve();
  await server.call("alice", "send", { chat: "user:bob", text: "Mine" });
  await server.call("bob", "send", { chat: "user:alice", text: "His" });
  const page = await signIn(server, "alice", "user:bob");
  await belowTheLine(page).toEqual(["His"]);
  await expect.poll(() => readSeqOf(server)).toBe(2);
  await server.call("bob", "send", { chat: "user:alice", text: "Live" });
  await expect.poll(() => readSeqOf(server)).toBe(3);
  await belowTheLine(page).toEqual(["His"]);
});

test("a reply shows an original that is far back, leads to it, and leads back", async () => {
  const server = await serve(UNLIMITED);
  await sendNumbered(server, 1, 3000);
  await server.call("bob", "send", { chat: "user:alice", text: "About that", replyTo: 1500 });
  await server.call("alice", "read", { chat: "user:bob", seq: 3001 });
  const page = await signIn(server, "alice", "user:bob");
  const quote = row(page, "About that").locator(".quote");
  await expect.poll(() => quote.allTextContents()).toEqual(["bob1500"]);

  await quote.click();
  await expect.poll(() => page.locator(".highlighted .text").allTextContents()).toEqual(["1500"]);
  expect(await inView(page)).toContain(1500);
  await button(page, "Back to the reply").click();
  await expect.poll(() => page.locator(".highlighted .text").allTextContents()).toEqual(["About that"]);

  await quote.click();
  await expect.poll(() => inView(page)).toContain(1500);
  await say(page, "9999");
  await expect.poll(() => inView(page)).toContain(9999);
});

test("“Today” rolls over at midnight", async () => {
  const server = await serve();
  const { at } = await server.call("bob", "send", { chat: "user:alice", text: "Hello" });
  const page = await signIn(server, "alice", "user:bob", { timezoneId: "UTC" });
  await page.clock.install({ time: new Date(at).setUTCHours(12) });
  await page.reload();
  await row(page, "Hello").getByText("Today").waitFor();
  await page.clock.fastForward("24:00:00");
  await row(page, "Hello").getByText("Yesterday").waitFor();
  await chatRow(page, "bob").getByText("Yesterday").waitFor();
});

test.each(["visibility: hidden", "opacity: 0"])(
  "a panel with %s reads nothing, and does not scroll past messages that come one by one",
  async (hiding) => {
    const server = await serveReadChat();
    const page = await signIn(server, "alice", "user:bob");
    await row(page, "20").waitFor();
    const setStyle = (css: string) =>
      page.locator("bida-inbox").evaluate((inbox, text) => void (inbox.style.cssText = text), css);
    await page.clock.install();
    for (let seq = 21; seq <= 50; seq++) {
      // Each height overshoots the first unread message by another amount.
      await setStyle(`${hiding}; height: ${500 + 14 * (seq % 3)}px`);
      await server.call("bob", "send", { chat: "user:alice", text: String(seq) });
      await row(page, String(seq)).waitFor({ state: "attached" });
    }
    await page.clock.runFor(2_000);
    expect(await page.title()).toBe("(30) Bida");
    await setStyle("");
    await expectReadingAt(page, server, 21);
  },
);

test("a reply to a message from before one joined says so, and leaves the reader where they were", async () => {
  const server = await serve(UNLIMITED);
  const chat = "group:team";
  await server.admin("group.create", { group: "team", members: ["bob"] });
  await server.call("bob", "send", { chat, text: "Before" });
  await server.admin("group.add", { chat, members: ["alice"] });
  const bob = await server.connect("bob");
  await Promise.all(Array.from({ length: 250 }, (_, index) => bob.request("send", { chat, text: String(index + 2) })));
  await server.call("bob", "send", { chat, text: "252", replyTo: 1 });
  await server.call("alice", "read", { chat, seq: 252 });
  const page = await signIn(server, "alice", chat);
  await row(page, "252").locator(".quote").click();
  await page.getByText("That message is not available to you").waitFor();
  await expect.poll(() => inView(page)).toContain(252);
});
