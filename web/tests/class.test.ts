import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { CHEN, expectAll, HEAD, LEO, MEI, OMAR, openDetails } from "./school";
import { act, button, chatRow, composer, connected, expectTexts, row, say, useStage } from "./stage";

const { serve, signIn } = useStage();

async function takeName(page: Page, name: string): Promise<void> {
  await button(page, "Your profile").click();
  await page.getByLabel("Name", { exact: true }).fill(name);
  await button(page, "Save").click();
  await expectAll(page.locator(".account strong"), [name]);
}

async function createGroup(page: Page, name: string, members: string[], writers: string): Promise<void> {
  await button(page, "New group").click();
  await page.getByLabel("Group name").fill(name);
  await page.getByLabel("Members", { exact: true }).fill(members.join(", "));
  await page.getByRole("radio", { name: writers }).click();
  await button(page, "Create group").click();
  await expectAll(page.locator(".chat-header .hint"), [`${members.length + 1} members`]);
}

/** All that a device shows of the open chat and of the list, but for what depends on when it was looking. */
async function viewOf(page: Page): Promise<string[]> {
  const parts = page.locator(".chat-link, .chat-header, .pin-bar, .message, .composer-notice, dialog .people li");
  const pinned = await page.locator(".message:has(.pin-mark) .text").allTextContents();
  return [...(await parts.allTextContents()), ...pinned];
}

test("the demo holds a class with two moderators, a read-only channel and a streaming bot, and an offline device ends the same", async () => {
  const server = await serve();
  const away = await signIn(server, MEI);
  let isCut = true;
  await away.routeWebSocket(/v1\/ws/, (socket) => void (isCut ? socket.close() : socket.connectToServer()));
  await away.reload();
  await away.getByText("The server cannot be reached").waitFor();

  const head = await signIn(server, HEAD);
  const chen = await signIn(server, CHEN);
  const omar = await signIn(server, OMAR);
  const mei = await signIn(server, MEI);
  await takeName(head, "Head Teacher");
  await takeName(chen, "Ms Chen");
  await takeName(omar, "Omar Haddad");
  await takeName(mei, "王小美");
  await server.call("tutor", "profile.set", { name: "Tutor Bot" });

  await createGroup(head, "School news", [MEI, LEO], "Moderators");
  await say(head, "No school on Friday");
  await createGroup(head, "Class 4B", [CHEN, OMAR, MEI, LEO, "tutor"], "Everyone");
  const details = await openDetails(head);
  for (const who of ["Ms Chen (17)", "Omar Haddad (18)"]) await button(details, `Make ${who} a moderator`).click();
  for (const page of [chen, omar, mei]) await chatRow(page, "Class 4B").click();
  const { chat } = (await server.call(LEO, "chats")).chats.find(({ name }: any) => name === "Class 4B");

  await composer(chen).pressSequentially("Page 12, @小美");
  await chen.getByRole("option").getByText("王小美").click();
  await chen.keyboard.press("Enter");
  await row(mei, "Page 12, @王小美").locator(".mention.own").waitFor();
  await act(chen, "Page 12, @王小美", "Pin");
  await server.call(LEO, "send", { chat, text: "Boring" });
  await act(omar, "Boring", "Recall");
  await button(omar.getByRole("dialog"), "Recall").click();
  await say(mei, "What is 6 × 7?");
  await row(omar, "What is 6 × 7?").waitFor();

  const { seq } = await server.call("tutor", "send", { chat, streaming: true, replyTo: 3 });
  for (const text of ["Six", "Six sevens"]) {
    await server.call("tutor", "stream", { chat, seq, text });
    for (const page of [chen, mei]) await row(page, text).waitFor();
  }
  await server.call("tutor", "edit", { chat, seq, text: "Six sevens are 42." });
  await expectTexts(mei, ["Page 12, @王小美", "Message recalled", "What is 6 × 7?", "Six sevens are 42."]);
  await chatRow(mei, "School news").click();
  await mei.getByText("Only the owner and moderators can write here").waitFor();
  await act(mei, "No school on Friday", "React");
  await button(mei, "🎉").click();
  await Promise.all([head, chen, omar].map((page) => page.close()));

  expect(await away.locator(".chat-link").count()).toBe(0);
  isCut = false;
  await away.reload();
  await connected(away);
  const landmarks = {
    "School news": ["Head Teacher", "王小美"],
    "Class 4B": ["Head Teacher", "Ms Chen", "Omar Haddad", "王小美", LEO, "Tutor Bot"],
  };
  for (const [title, people] of Object.entries(landmarks)) {
    for (const page of [mei, away]) {
      await chatRow(page, title).click();
      await expectAll((await openDetails(page)).locator(".person"), people);
    }
    await expect
      .poll(async () => {
        const [expected, actual] = await Promise.all([viewOf(mei), viewOf(away)]);
        return expected.join("\n") === actual.join("\n") ? "the same" : { expected, actual };
      })
      .toBe("the same");
    for (const page of [mei, away]) await page.keyboard.press("Escape");
  }
  await expectAll(away.locator(".pin-preview"), ["Ms Chen: Page 12, @王小美"]);
  await expectAll(away.locator(".author"), ["Ms Chen", LEO, "Tutor Bot"]);
});
