import type { Server } from "bida-tests/harness";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { expectAll, setProfile } from "./school";
import { expectAccessible, expectTexts, row, sendNumbered, useStage } from "./stage";

const { serve, signIn } = useStage();

/** Begins a streamed reply from Bob to Alice. */
async function beginReply(server: Server) {
  const { chat, seq } = await server.call("bob", "send", { chat: "user:alice", streaming: true });
  return {
    seq,
    grow: (text: string) => server.call("bob", "stream", { chat, seq, text }),
    close: (content: object) => server.call("bob", "edit", { chat, seq, ...content }),
  };
}

function scrolling(page: Page) {
  return page.locator(".scroller").evaluate(({ scrollTop, scrollHeight, clientHeight }) => ({
    topPx: scrollTop,
    isAtBottom: scrollHeight - scrollTop - clientHeight < 2,
  }));
}

test("a reply grows from a placeholder, has sound markup on the way, and is announced once", async () => {
  const server = await serve();
  await setProfile(server, "bob", { name: "Tutor" });
  await server.call("bob", "send", { chat: "user:alice", text: "Hello" });
  const page = await signIn(server, "alice", "user:bob");
  await expectTexts(page, ["Hello"]);
  await expectAll(page.locator(".chat-title"), ["Tutor"]);
  const reply = await beginReply(server);
  const bubble = page.locator(".bubble").nth(1);
  await bubble.getByText("Writing…").waitFor();
  await expectAll(page.locator(".chat-preview"), ["Writing…"]);

  await reply.grow("Try:\n```py\nprint(1");
  await expectAll(bubble.locator("code.block"), ["print(1"]);
  await expectAccessible(page);
  const text = "Try:\n```py\nprint(1)\n```\nSee https://a.example";
  await reply.grow(text);
  await bubble.getByText("See https://a.example").waitFor();
  expect(await bubble.getByRole("link").count()).toBe(0);
  expect(await page.locator(".announcer").textContent()).toBe("");

  await reply.close({ text: `${text}.org` });
  await expectAll(bubble.getByRole("link"), ["https://a.example.org"]);
  await page.locator(".announcer").getByText("Tutor").waitFor();
  expect(await page.getByText(/Writing…|edited/).count()).toBe(0);
});

test("a growing reply keeps the view at the bottom only if it was there, and is not folded at its end", async () => {
  const server = await serve();
  await sendNumbered(server, 1, 40);
  await server.call("alice", "read", { chat: "user:bob", seq: 40 });
  const page = await signIn(server, "alice", "user:bob");
  await row(page, "40").waitFor();
  const reply = await beginReply(server);
  await expect.poll(async () => (await server.call("alice", "chats")).chats[0].readSeq).toBe(reply.seq);
  await page.locator(".badge").waitFor({ state: "detached" });
  const lines = (count: number) => Array.from({ length: count }, (_, index) => `Step ${index + 1}.`).join("\n");
  const growTo = async (count: number) => {
    await reply.grow(lines(count));
    await page.locator(".text").getByText(`Step ${count}.`).waitFor();
  };
  for (const count of [10, 45]) {
    await growTo(count);
    await expect.poll(() => scrolling(page)).toMatchObject({ isAtBottom: true });
  }

  await page.locator(".scroller").evaluate((scroller) => (scroller.scrollTop -= 300));
  await page.locator(".to-latest").waitFor();
  const { topPx } = await scrolling(page);
  await growTo(60);
  await reply.close({ text: lines(70) });
  await page.locator(".text").getByText("Step 70.").waitFor();
  expect(await scrolling(page)).toEqual({ topPx, isAtBottom: false });
});

test("a reply whose writer gives up or falls silent is marked as interrupted", async () => {
  const server = await serve(["--demo", "--stream-timeout", "2s"]);
  const page = await signIn(server, "alice", "user:bob");
  await (await beginReply(server)).close({ text: "The answer is", interrupted: true });
  await row(page, "The answer is").getByText("Interrupted").waitFor();
  await beginReply(server);
  await expectAll(page.locator(".interrupted"), ["Interrupted", "Interrupted"]);
  await expectAll(page.locator(".chat-preview"), ["Interrupted"]);
  expect(await page.locator(".writing").count()).toBe(0);
});
