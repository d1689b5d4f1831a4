import type { Server } from "bida-tests/harness";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import {
  CHEN,
  CLASS,
  expectAll,
  HEAD,
  LEO,
  MEI,
  OMAR,
  openClass,
  recordProfileQueries,
  setProfile,
  write,
} from "./school";
import { act, button, chatRow, composer, expectAccessible, focusedName, PHONE, row, useStage } from "./stage";

const { serve, signIn } = useStage();

const options = (page: Page) => page.getByRole("option").locator(".identity");

function expectStored(server: Server, messages: [text: string, mentions?: string[]][]): Promise<void> {
  const read = async () => (await server.admin("history", { chat: CLASS })).messages;
  return expect
    .poll(async () => (await read()).map(({ text, mentions }: any) => (mentions ? [text, mentions] : [text])))
    .toEqual(messages);
}

test("the keyboard completes a name, and only the mentions that are still in the text are sent", async () => {
  const server = await openClass(await serve());
  const page = await signIn(server, HEAD, CLASS);
  await composer(page).pressSequentially("Ask @");
  await expectAll(options(page), ["Ms ChenID 17", "Omar HaddadID 18", "王小美ID 42", "Léo MartinID 43"]);
  await page.keyboard.press("ArrowUp");
  const active = page.getByRole("option", { selected: true });
  await active.getByText("Léo Martin").waitFor();
  expect(await composer(page).getAttribute("aria-activedescendant")).toBe(await active.getAttribute("id"));
  await expectAccessible(page);

  for (const [typed, found, key] of [
    ["ms ch", "Ms ChenID 17", "Enter"],
    ["or @leo", "Léo MartinID 43", "Tab"],
    ["or @18", "Omar HaddadID 18", "Enter"],
  ] as const) {
    await page.keyboard.type(typed);
    await expectAll(options(page), [found]);
    await page.keyboard.press(key);
  }
  expect(await composer(page).inputValue()).toBe("Ask @Ms Chen or @Léo Martin or @Omar Haddad ");
  expect(await focusedName(page)).toBe("Message");
  await composer(page).fill("Ask @Ms Chen or @Omar Haddad at head@om");
  await page.keyboard.press("Enter");

  await page.keyboard.type("@Om");
  await options(page).waitFor();
  await page.keyboard.press("Escape");
  await page.keyboard.type("ar\n");
  await expectStored(server, [["Ask @Ms Chen or @Omar Haddad at head@om", [CHEN, OMAR]], ["@Omar"]]);
  await expectAll(page.locator(".mention"), ["@Ms Chen", "@Omar Haddad"]);
});

test("a draft keeps its mentions over a reload, and so does an edit, also of someone renamed since", async () => {
  const server = await openClass(await serve());
  const page = await signIn(server, HEAD, CLASS);
  for (const typed of ["@chen", "@omar"]) {
    await composer(page).pressSequentially(typed);
    await expect.poll(() => options(page).count()).toBe(1);
    await page.keyboard.press("Enter");
  }
  await page.reload();
  await composer(page).press("Enter");
  await expectStored(server, [["@Ms Chen @Omar Haddad", [CHEN, OMAR]]]);

  await setProfile(server, CHEN, { name: "Dr Chen" });
  await expectAll(page.locator(".mention"), ["@Omar Haddad"]);
  await act(page, "@Ms Chen @Omar Haddad", "Edit");
  await composer(page).fill("@Ms Chen and @mart");
  await expectAll(options(page), ["Léo MartinID 43"]);
  await page.keyboard.press("Enter");
  await page.reload();
  await composer(page).press("Enter");
  await expectStored(server, [["@Ms Chen and @Léo Martin", [CHEN, LEO]]]);
});

test("two people of one name are told apart in the list and in the text", async () => {
  const server = await openClass(await serve());
  await setProfile(server, LEO, { name: "Ms Chen" });
  const page = await signIn(server, HEAD, CLASS);
  for (const user of [LEO, CHEN]) {
    await composer(page).pressSequentially("@ms");
    await expectAll(options(page), ["Ms ChenID 17", "Ms ChenID 43"]);
    await options(page).getByText(`ID ${user}`).click();
  }
  await page.keyboard.press("Enter");
  await expectStored(server, [["@Ms Chen @17", [LEO, CHEN]]]);
});

test("a name that begins with an earlier pick, or repeats it, is completed too", async () => {
  const server = await openClass(await serve());
  for (const [user, name] of [
    [CHEN, "Li"],
    [OMAR, "Li Na"],
    [LEO, "Li Na"],
  ] as const)
    await setProfile(server, user, { name });
  const page = await signIn(server, HEAD, CLASS);
  const pick = async (typed: string, user: string) => {
    await composer(page).pressSequentially(typed);
    await options(page).getByText(`ID ${user}`).click();
  };
  await pick("@Li", CHEN);
  await pick("and @Li N", OMAR);
  await pick("and @Li Na", LEO);
  await page.keyboard.press("Enter");

  await pick("@Li", CHEN);
  for (let left = "@Li ".length; left > 0; left--) await page.keyboard.press("Backspace");
  await pick("@Li Na", OMAR);
  await page.keyboard.press("Enter");
  await expectStored(server, [
    ["@Li and @Li Na and @43", [CHEN, OMAR, LEO]],
    ["@Li Na", [OMAR]],
  ]);
});

test("someone who is named after another member's id comes second, and is written by their own id", async () => {
  const server = await openClass(await serve());
  await server.admin("group.add", { chat: CLASS, members: ["alice"] });
  await setProfile(server, LEO, { name: "alice" });
  await write(server, LEO, "Hi");
  const page = await signIn(server, HEAD, CLASS);
  for (const [typed, index] of [
    ["@ali", 1],
    ["@alice", 0],
  ] as const) {
    await composer(page).pressSequentially(typed);
    await expectAll(options(page), ["alice", "aliceID 43"]);
    await options(page).nth(index).click();
  }
  await page.keyboard.press("Enter");
  await expectStored(server, [["Hi"], ["@43 @alice", [LEO, "alice"]]]);
});

test("an input method keeps its keys, and a tap completes a name straight after Chinese text", async () => {
  const server = await openClass(await serve());
  const page = await signIn(server, CHEN, CLASS, { ...PHONE, locale: "zh-CN" });
  const ime = await page.context().newCDPSession(page);
  const compose = (text: string) =>
    ime.send("Input.imeSetComposition", { text, selectionStart: text.length, selectionEnd: text.length });
  await composer(page).tap();
  await page.keyboard.insertText("请@");
  await compose("om");
  await expectAll(options(page), ["Omar HaddadID 18"]);
  await ime.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await ime.send("Input.insertText", { text: "小美" });
  await expectAll(options(page), ["王小美ID 42"]);
  expect(await composer(page).inputValue()).toBe("请@小美");
  await options(page).tap();

  // A phone's keyboard is still composing a Latin word when the option is tapped.
  await page.keyboard.insertText("和@");
  await compose("le");
  await expectAll(options(page), ["Léo MartinID 43"]);
  await options(page).tap();
  await page.keyboard.insertText("回答");
  await button(page, "发送").tap();
  await expectStored(server, [["请@王小美 和@Léo Martin 回答", [MEI, LEO]]]);
});

test("a muted chat is marked for its mentions, and a button leads to each in turn", async () => {
  const server = await openClass(await serve());
  await server.call(MEI, "mute", { chat: CLASS, on: true });
  const mentions: Record<number, string> = { 40: "First, @王小美 and @43", 190: "Second, @42" };
  for (let seq = 1; seq <= 230; seq++) {
    await write(server, CHEN, mentions[seq] ?? `Line ${seq}`, mentions[seq] ? { mentions: [MEI, LEO] } : {});
  }
  const page = await signIn(server, MEI);
  await chatRow(page, "Class 4B").getByLabel("2 unread mentions").click();

  const next = button(page, "Go to the next mention");
  await next.click();
  await expectAll(page.locator(".highlighted .mention"), ["@王小美", "@43"]);
  await expectAll(page.locator(".highlighted .mention.own"), ["@王小美"]);
  await chatRow(page, "Class 4B").getByLabel("1 unread mention").waitFor();
  await expectAccessible(page);
  await next.click();
  await row(page, "Second, @42").locator(".highlighted.addressed").waitFor();
  await expect.poll(() => next.or(page.locator(".mention-mark")).count()).toBe(0);
});

test("among 2,000 members a search loads names only as far as it must, and finds the last", async () => {
  const server = await serve();
  const members = Array.from({ length: 1999 }, (_, index) => `u${1000 + index}`);
  await server.admin("group.create", { group: "class", members: [MEI, ...members] });
  await setProfile(server, "u1001", { name: "Ann Early" });
  await setProfile(server, "u2998", { name: "Zoe Last" });
  const page = await signIn(server, MEI, CLASS);
  const asked = recordProfileQueries(page);
  await page.reload();
  await composer(page).pressSequentially("@");
  await options(page).getByText("Ann Early").waitFor();
  expect(asked).toContain("u1001");
  expect(asked.size).toBeLessThanOrEqual(101);
  await page.keyboard.type("zoe");
  await expectAll(options(page), ["Zoe LastID u2998"]);
});

test("a large group offers its recent authors and its moderators, who are beyond the first page of members", async () => {
  const server = await serve();
  const members = Array.from({ length: 2000 }, (_, index) => `u${1000 + index}`);
  await server.admin("group.create", { group: "class", members });
  await server.admin("group.add", { chat: CLASS, members: [MEI, "zoe", "zack", "zara"] });
  await server.admin("group.role", { chat: CLASS, user: "zack", role: "moderator" });
  await write(server, "zoe", "Hello");
  const page = await signIn(server, MEI, CLASS);
  await row(page, "Hello").waitFor();
  await composer(page).pressSequentially("@z");
  await expectAll(options(page), ["zoe", "zack"]);
});
