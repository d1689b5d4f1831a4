import type { Server } from "bida-tests/harness";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { WINDOW_ROWS } from "bida-ui/conversation/use-row-window.ts";
import { button, row, sendNumbered, texts, useStage } from "./stage";

const { serve, signIn } = useStage();

/** A chat of `count` messages from Bob, all of which Alice has read. */
async function serveChatOf(count: number): Promise<Server> {
  const server = await serve(["--demo", "--rate-limit", "0"]);
  await sendNumbered(server, 1, count);
  await server.call("alice", "read", { chat: "user:bob", seq: count });
  return server;
}

/** Scrolls to one end of the list until `seq` is rendered. Returns the most rows seen, and the seqs of any holes. */
function scrollUntil(page: Page, end: "top" | "bottom", seq: number) {
  return page.evaluate(
    async ({ end, seq }) => {
      const scroller = document.querySelector("bida-inbox")!.shadowRoot!.querySelector(".scroller")!;
      const seen = { mostRows: 0, holes: [] as number[] };
      for (;;) {
        const seqs = [...scroller.querySelectorAll(".text")].map((text) => parseInt(text.textContent!));
        seen.mostRows = Math.max(seen.mostRows, seqs.length);
        seen.holes.push(...seqs.filter((shown, index) => shown !== seqs[0] + index));
        if (seqs.includes(seq)) return seen;
        scroller.scrollTop = end === "top" ? 0 : scroller.scrollHeight;
        await new Promise(requestAnimationFrame);
      }
    },
    { end, seq },
  );
}

test("a chat of 10,000 messages scrolls back to its first with a bounded number of rows", async () => {
  const server = await serveChatOf(10_000);
  // A small window leaves less to paint on each of several hundred frames.
  const page = await signIn(server, "alice", "user:bob", { viewport: { width: 320, height: 400 } });
  await row(page, "10000").waitFor();

  expect(await scrollUntil(page, "top", 1)).toEqual({ mostRows: WINDOW_ROWS, holes: [] });
  await page.getByText("This is the start of the chat").waitFor();
  expect(await scrollUntil(page, "bottom", 500)).toEqual({ mostRows: WINDOW_ROWS, holes: [] });
  await button(page, "Go to the latest message").click();
  await expect.poll(async () => (await texts(page)).at(-1)).toBe("10000");
});

test("a reader who reaches the top before the next page does sees nothing move", async () => {
  const page = await signIn(await serveChatOf(400), "alice", "user:bob");
  await row(page, "351").waitFor();
  const slipPx = await page.evaluate(async () => {
    await document.fonts.ready;
    const scroller = document.querySelector("bida-inbox")!.shadowRoot!.querySelector(".scroller")!;
    const firstBubble = () => scroller.querySelector(".bubble")!;
    const watched = firstBubble();
    scroller.scrollTop = 0;
    const beforePx = watched.getBoundingClientRect().top;
    while (firstBubble() === watched) await new Promise(requestAnimationFrame);
    return Math.abs(watched.getBoundingClientRect().top - beforePx);
  });
  expect(slipPx).toBeLessThan(2);
});

test("what the reader sees holds still while pages load and messages arrive, and a quote leads to its message", async () => {
  const server = await serveChatOf(400);
  const page = await signIn(server, "alice", "user:bob");
  await row(page, "400").waitFor();
  await expect.poll(() => page.title()).toBe("Bida");

  const slips = await page.evaluate(async () => {
    const STEP_PX = 250;
    const scroller = document.querySelector("bida-inbox")!.shadowRoot!.querySelector(".scroller")!;
    const frame = () => new Promise(requestAnimationFrame);
    const slipsPx = [];
    for (let step = 0; step < 40; step++) {
      while (scroller.scrollTop < STEP_PX) await frame();
      const watched = [...scroller.querySelectorAll(".bubble")].find(
        (bubble) => bubble.getBoundingClientRect().top > 100,
      )!;
      const beforePx = watched.getBoundingClientRect().top;
      scroller.scrollTop -= STEP_PX;
      await frame();
      await frame();
      slipsPx.push(Math.abs(watched.getBoundingClientRect().top - beforePx - STEP_PX));
    }
    return slipsPx;
  });
  expect(Math.max(...slips)).toBeLessThan(2);

  const watched = row(
    page,
    (await texts(page)).find((text, index) => index > 30 && !text.includes("\n"))!,
  );
  const before = await watched.boundingBox();
  await server.call("bob", "send", { chat: "user:alice", text: "About that", replyTo: 5 });
  await page.locator(".main-pane").getByLabel("1 unread message").waitFor();
  expect(await watched.boundingBox()).toEqual(before);

  await button(page, "Go to the latest message").click();
  await expect.poll(() => page.title()).toBe("Bida");
  await row(page, "About that").locator(".quote").click();
  await expect.poll(() => page.locator(".message-row:focus .text").allTextContents()).toEqual(["5"]);
  const box = (await row(page, "5").boundingBox())!;
  expect(box.y).toBeGreaterThan(0);
  expect(box.y).toBeLessThan(page.viewportSize()!.height);
});
