import { expect, test } from "vitest";
import { CHEN, CLASS, expectAll, MEI, openClass, write } from "./school";
import { act, button, expectAccessible, PHONE, row, sendNumbered, useStage } from "./stage";

const { serve, signIn } = useStage();

test("the bar steps through the pinned messages and jumps to each, however far back", async () => {
  const server = await serve(["--demo", "--rate-limit", "0"]);
  await sendNumbered(server, 1, 400);
  await server.call("alice", "read", { chat: "user:bob", seq: 400 });
  for (const seq of [5, 200]) await server.call("bob", "pin", { chat: "user:alice", seq, on: true });
  const page = await signIn(server, "alice", "user:bob");
  const bar = page.getByRole("group", { name: "Pinned messages" });
  const shown = bar.locator("strong, .pin-preview");
  await expectAll(shown, ["Pinned message 1 of 2", "bob: 200"]);
  await act(page, "400", "Pin");
  await expectAll(shown, ["Pinned message 1 of 3", "bob: 400"]);

  for (const [place, text] of [
    [2, "200"],
    [3, "5"],
    [1, "400"],
    [2, "200"],
  ] as const) {
    await button(bar, "Next pinned message").click();
    await expectAll(shown, [`Pinned message ${place} of 3`, `bob: ${text}`]);
    await row(page, text).locator(".highlighted").getByLabel("Pinned").waitFor();
  }
  await expectAccessible(page);
  await act(page, "200", "Unpin");
  await expectAll(shown, ["Pinned message 1 of 2", "bob: 400"]);
  await bar.getByText("400").click();
  await row(page, "400").locator(".highlighted").waitFor();
});

test("a pin made on a phone reaches the class, follows an edit and goes with a recall", async () => {
  const server = await openClass(await serve(), [CHEN]);
  await write(server, CHEN, "Test on Monday");
  const [chen, mei] = await Promise.all([signIn(server, CHEN, CLASS, PHONE), signIn(server, MEI, CLASS)]);
  await row(chen, "Test on Monday").locator(".text").tap();
  await button(chen.getByRole("dialog"), "Pin").tap();
  await expectAll(mei.locator(".pin-preview"), ["Ms Chen: Test on Monday"]);
  await server.call(CHEN, "edit", { chat: CLASS, seq: 1, text: "Test on Friday" });
  await expectAll(mei.locator(".pin-preview"), ["Ms Chen: Test on Friday"]);
  await server.call(CHEN, "recall", { chat: CLASS, seq: 1 });
  await expect.poll(() => mei.locator(".pin-bar, .pin-mark").count()).toBe(0);
});
