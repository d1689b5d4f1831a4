import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { confirm, fact, goToSection, heading, link, useConsoleStage } from "./console";
import { CHEN, CLASS, expectAll, HEAD, LEO, MEI, OMAR, openClass, write } from "./school";
import { button, expectAccessible, expectTexts, focusedName, row, sendNumbered, storedTexts } from "./stage";

const { serve, openConsole } = useConsoleStage();

function expectCount(page: Page, selector: string, count: number): Promise<void> {
  return expect.poll(() => page.locator(selector).count()).toBe(count);
}

function expectSeqs(page: Page, first: number, last: number): Promise<void> {
  const seqs = Array.from({ length: last - first + 1 }, (_, index) => first + index);
  const shown = async () => (await page.locator(".message .text").allTextContents()).map((text) => parseInt(text));
  return expect.poll(shown).toEqual(seqs);
}

test("users, groups, members and the audit log are found and paged, with the keyboard and the back button", async () => {
  const server = await openClass(await serve(), [CHEN]);
  const pupils = Array.from({ length: 60 }, (_, index) => `pupil-${String(index).padStart(2, "0")}`);
  await server.admin("group.add", { chat: CLASS, members: pupils });
  await server.admin("group.create", { group: "chess", members: [MEI] });
  const page = await openConsole(server, "#/users");
  await expectCount(page, ".entry", 50);
  await page.getByRole("searchbox").fill("pupil-");
  await page.keyboard.press("Enter");
  await expectAll(page.locator(".entry .person"), pupils.slice(0, 50));
  await button(page, "Show more").press("Enter");
  await expectAll(page.locator(".entry .person"), pupils);
  expect(await focusedName(page)).not.toBe("nothing");
  await page.getByRole("searchbox").fill("nobody");
  await page.keyboard.press("Enter");
  await heading(page, "No user’s ID starts with that").waitFor();
  await page.goBack();
  await expectCount(page, ".entry", 50);
  expect(await page.getByRole("searchbox").inputValue()).toBe("pupil-");
  await expectAccessible(page);

  await goToSection(page, "Groups");
  await expectAll(page.locator(".entry .person"), ["chess", "Class 4B"]);
  await page.getByRole("searchbox").fill("cl");
  await page.keyboard.press("Enter");
  await expectAll(page.locator(".entry .person"), ["Class 4B"]);
  await page.locator(".entry").press("Enter");
  await heading(page, "65 members").waitFor();
  expect(await focusedName(page)).toBe("Class 4B");
  await expectAll(fact(page, "Owner"), [`Head Teacher (${HEAD})`]);
  await expectAll(page.locator(".entries .tag"), ["Owner", "Moderator"]);
  await button(page, "Show more").click();
  await expectCount(page, ".entry", 65);
  await expectAccessible(page);

  // "pupil-0" is only the start of some ids, and "cl" of a group's.
  await page.goto(`${server.httpUrl}/admin#/user?user=pupil-0`);
  await page.getByText("The server has nothing on this ID.").waitFor();
  await page.goto(`${server.httpUrl}/admin#/group?chat=group:cl`);
  await heading(page, "There is no such group").waitFor();

  await Promise.all(pupils.map((as) => server.call("kim", "unread", { as }, { support: true })));
  await goToSection(page, "Audit log");
  await expectCount(page, "tbody tr", 50);
  await button(page, "Show more").click();
  await expectCount(page, 'tbody tr:has-text("kim")', 60);
});

test("a user's page has the chats that they have left or cleared, and bans them and lifts the ban", async () => {
  const server = await openClass(await serve());
  await write(server, LEO, "Goodbye");
  await server.call(LEO, "group.remove", { chat: CLASS, members: [LEO] });
  await server.call(MEI, "send", { chat: `user:${LEO}`, text: "Why did you go?" });
  await server.call(LEO, "clear", { chat: `user:${MEI}`, seq: 1 });
  const page = await openConsole(server, `#/user?user=${LEO}`);
  await page.getByRole("listitem").filter({ hasText: "Class 4B" }).getByText("Not a member").waitFor();
  await confirm(page.locator("main"), "Ban user", "Ban");
  await expectAll(fact(page, "Status"), ["Banned"]);
  await expectAccessible(page);

  await link(page, "Class 4B ID class").click();
  await expectTexts(page, ["Goodbye"]);
  await page.goBack();
  await link(page, `王小美 ID ${MEI}`).click();
  await expectTexts(page, ["Why did you go?"]);
  await confirm(row(page, "Why did you go?"), "Recall message", "Recall");
  await expectTexts(page, ["Message recalled"]);
  expect(await storedTexts(server, MEI, `user:${LEO}`)).toEqual([undefined]);
  await page.goBack();
  await button(page, "Lift ban").click();
  await expectAll(fact(page, "Status"), ["Not banned"]);
  await server.call(LEO, "unread");
});

test("a chat is read page by page, and from any seq", async () => {
  const server = await serve(["--rate-limit", "0"]);
  await sendNumbered(server, 1, 120);
  const page = await openConsole(server, "#/chat?chat=user:bob&as=alice");
  await expectSeqs(page, 71, 120);
  await link(page, "Older messages").click();
  await expectSeqs(page, 21, 70);
  await link(page, "Older messages").click();
  await expectSeqs(page, 1, 20);
  await page.getByText("This is the start of the chat.").waitFor();
  await link(page, "Newer messages").click();
  await expectSeqs(page, 21, 70);

  await page.getByLabel("Message number").fill("60");
  await page.keyboard.press("Enter");
  await expectSeqs(page, 35, 84);
  await page.reload();
  await expectAll(page.locator(".highlighted .text"), ["60"]);
  const { y } = (await page.locator(".highlighted").boundingBox())!;
  expect(Math.abs(y - 360)).toBeLessThan(150);
  await expectAccessible(page);
  await page.goBack();
  await expectSeqs(page, 21, 70);
  await page.getByLabel("Message number").fill("500");
  await page.keyboard.press("Enter");
  await page.getByText("This chat has no message #500").waitFor();
});

test("a timeline shows how far a message has come for each recipient, also in Chinese", async () => {
  const server = await openClass(await serve());
  await server.admin("group.remove", { chat: CLASS, members: [HEAD] });
  await Promise.all([server.connect(CHEN), server.connect(MEI)]);
  await write(server, LEO, "Is the test on Friday?", { id: "k7" });
  await server.call(CHEN, "read", { chat: CLASS, seq: 1 });
  const delivered = async () =>
    (await server.admin("trace", { from: LEO, id: "k7" })).recipients.map((one: any) => one.delivered);
  await expect.poll(delivered).toEqual([true, false, true]);

  const page = await openConsole(server, `#/chat?chat=${CLASS}`);
  await link(page, "Where is this message?").click();
  await expectAll(page.locator(".recipient .person"), ["Ms Chen", "Omar Haddad", "王小美"]);
  await expectAll(fact(page, "Recipients"), ["2 of 3 delivered, 1 read"]);
  const notes = async (index: number) =>
    (await page.locator(".steps").nth(index).locator(".hint").allTextContents()).slice(1).join(" | ");
  expect(await notes(0)).toMatch(/^Position \d+ \| After .+ \| After .+$/);
  expect(await notes(1)).toMatch(/^Position \d+ \| Not yet \| Not yet$/);
  expect(await notes(2)).toMatch(/^Position \d+ \| After .+ \| Not yet$/);
  await expectAccessible(page);

  await page.getByLabel("Recipient’s ID (optional)").fill(OMAR);
  await button(page, "Trace").click();
  await expectAll(page.locator(".recipient .person"), ["Omar Haddad"]);
  await page.getByText("It waits in their inbox").waitFor();
  await server.call(OMAR, "read", { chat: CLASS, seq: 1 });
  await button(page, "Trace").click();
  await page.getByText("They have read the chat up to it, though no device").waitFor();
  await page.getByLabel("Message’s ID").fill("never-sent");
  await button(page, "Trace").click();
  await heading(page, "No message was stored under this ID").waitFor();

  await button(page, "Settings").click();
  await page.getByRole("radio", { name: "中文" }).check();
  await page.keyboard.press("Escape");
  await heading(page, "没有以此 ID 存储的消息").waitFor();
  await expect.poll(() => page.title()).toBe("消息去哪了？ · Bida 控制台");
});
