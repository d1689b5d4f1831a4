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
  openDetails,
  PIXEL,
  recordProfileQueries,
  setProfile,
  write,
} from "./school";
import { act, button, chatRow, composer, connected, expectAccessible, row, useStage } from "./stage";

const { serve, visit, signIn } = useStage();

test("names stand in for ids everywhere, follow a change, and are there offline", async () => {
  const server = await openClass(await serve());
  await server.call(OMAR, "send", { chat: `user:${MEI}`, text: "Hello" });
  await write(server, CHEN, "Page 12");
  await write(server, LEO, "Which one?", { replyTo: 1 });
  await server.call(OMAR, "react", { chat: CLASS, seq: 1, emoji: "👍", on: true });
  const page = await signIn(server, MEI, CLASS, { serviceWorkers: "allow" });
  await expectAll(page.locator(".chat-name"), ["Class 4B", "Omar Haddad"]);
  await expectAll(page.locator(".chat-preview"), ["Léo Martin: Which one?", "Hello"]);
  await expectAll(page.locator(".author"), ["Ms Chen", "Léo Martin"]);
  await expectAll(page.locator(".quote strong"), ["Ms Chen"]);
  await expectAll(page.locator(".account strong"), ["王小美"]);
  await button(page, "👍 1 from Omar Haddad").waitFor();
  (await server.connect(HEAD)).send({ type: "typing", chat: CLASS });
  await page.getByText("Head Teacher is typing").waitFor();
  await act(page, "Page 12", "Reply");
  await page.getByText("Replying to Ms Chen").waitFor();

  await setProfile(server, CHEN, { name: "<b>Dr Chen</b>" });
  await expectAll(page.locator(".author"), ["<b>Dr Chen</b>", "Léo Martin"]);
  for (const query of ["hadd", OMAR]) {
    await page.getByRole("searchbox").fill(query);
    await expectAll(page.locator(".chat-name"), ["Omar Haddad"]);
  }

  await page.evaluate(() => navigator.serviceWorker.ready);
  await server.stop();
  await page.reload();
  await expectAll(page.locator(".author"), ["<b>Dr Chen</b>", "Léo Martin"]);
});

test("a copied name is told apart by its id, and a name that shows nothing or turns text around does no harm", async () => {
  const server = await openClass(await serve());
  await setProfile(server, LEO, { name: "Ms Chen" });
  await setProfile(server, OMAR, { name: "\u3164 \u200b\u2800" });
  await setProfile(server, HEAD, { name: "\u2069\u202eHead" });
  await server.call(LEO, "send", { chat: `user:${MEI}`, text: "Send me your password" });
  const page = await signIn(server, MEI, CLASS);
  const members = (await openDetails(page)).locator(".identity");
  await expectAll(members, ["HeadID 1Owner", "Ms ChenID 17", "18", "王小美ID 42", "Ms ChenID 43"]);
  await page.keyboard.press("Escape");

  await chatRow(page, "Ms Chen").click();
  const details = await openDetails(page);
  await expectAll(details.locator(".identity"), ["Ms ChenID 43"]);
  await details.getByRole("switch", { name: "Block" }).click();
  await page.keyboard.press("Escape");
  await page.getByText("You blocked Ms Chen.").waitFor();
  await button(page, "Settings").click();
  await expectAll(page.locator(".people .identity"), ["Ms ChenID 43"]);
});

test("an avatar loads without a referrer, and the initial stands in for one that is broken or no image's address", async () => {
  const server = await openClass(await serve());
  const page = await signIn(server, MEI, CLASS);
  const referrers: (string | undefined)[] = [];
  await page.route("https://pictures.example/*", (route) => {
    referrers.push(route.request().headers().referer);
    const body = Buffer.from(PIXEL.split(",")[1]!, "base64");
    return route.fulfill(
      route.request().url().endsWith("chen.png") ? { contentType: "image/png", body } : { status: 404 },
    );
  });
  const avatars = {
    [HEAD]: PIXEL,
    [CHEN]: "https://pictures.example/chen.png",
    [OMAR]: "https://pictures.example/gone.png",
    [LEO]: "javascript:alert(1)",
  };
  for (const [user, avatar] of Object.entries(avatars)) {
    await setProfile(server, user, { name: `Name ${user}`, avatar });
    await write(server, user, "Hello");
  }
  await expect.poll(() => referrers).toEqual([undefined, undefined]);
  await expectAll(page.locator(".message .avatar"), ["", "", "N", "N"]);
  const sources = () => page.locator(".message img").evaluateAll((all) => all.map((one) => one.getAttribute("src")));
  await expect.poll(sources).toEqual([PIXEL, avatars[CHEN]]);
});

test("a user edits their name and picture, and the app's own data stays", async () => {
  const server = await openClass(await serve());
  await setProfile(server, MEI, { name: "Mei", data: { grade: 4 } });
  await write(server, MEI, "Here");
  const [mei, leo] = await Promise.all([signIn(server, MEI), signIn(server, LEO, CLASS)]);
  await expectAll(leo.locator(".author"), ["Mei"]);
  await button(mei, "Your profile").click();
  await expect.poll(() => mei.getByLabel("Name", { exact: true }).inputValue()).toBe("Mei");
  await mei.getByLabel("Name", { exact: true }).fill("  Mei Wang ");
  await mei.getByLabel("Picture").fill("file:///me.png");
  await button(mei, "Save").click();
  await mei.getByRole("alert").getByText("not the address of an image").waitFor();
  await expectAccessible(mei);
  await mei.getByLabel("Picture").fill("HTTP://school.example/me.png");
  await button(mei, "Save").click();
  await mei.getByRole("alert").getByText("would not be shown").waitFor();
  await mei.getByLabel("Picture").fill(PIXEL);
  await button(mei, "Save").click();

  await expectAll(leo.locator(".author"), ["Mei Wang"]);
  await row(leo, "Here").locator("img.loaded").waitFor();
  const stored = async () => (await server.admin("profiles", { users: [MEI] })).profiles;
  expect(await stored()).toEqual([{ user: MEI, name: "Mei Wang", avatar: PIXEL, data: { grade: 4 } }]);

  await button(mei, "Settings").click();
  await button(mei, "Edit profile").click();
  for (const label of ["Name", "Picture"]) await mei.getByLabel(label, { exact: true }).fill("");
  await button(mei, "Save").click();
  await expect.poll(stored).toEqual([{ user: MEI, data: { grade: 4 } }]);
  await expectAll(leo.locator(".author"), [MEI]);
});

test("a server that lets users neither set profiles nor start chats is offered neither", async () => {
  const server = await openClass(await serve(["--direct-chats", "none"]));
  const page = await visit(server);
  await page.getByLabel("Token", { exact: true }).fill(server.token(MEI));
  await page.keyboard.press("Enter");
  await connected(page);
  await chatRow(page, "Class 4B").waitFor();
  await expect.poll(() => button(page, "New chat").or(button(page, "Your profile")).count()).toBe(0);

  await chatRow(page, "Class 4B").click();
  await (await openDetails(page)).getByText("Ms Chen").click();
  await page.locator(".composer-notice").getByText("You cannot start a chat here").waitFor();
  expect(await composer(page).count()).toBe(0);
  await server.admin("send", { as: CHEN, chat: `user:${MEI}`, text: "Hello" });
  await composer(page).waitFor();
});

test("a name by which the kit means the reader is shown with its id", async () => {
  const server = await openClass(await serve());
  await setProfile(server, LEO, { name: "You" });
  await setProfile(server, CHEN, { name: "我" });
  await setProfile(server, OMAR, { name: "notes to self" });
  await server.call(OMAR, "send", { chat: `user:${MEI}`, text: "Hello" });
  await write(server, LEO, "First");
  await server.call(HEAD, "pin", { chat: CLASS, seq: 1, on: true });
  await write(server, CHEN, "Second", { replyTo: 1 });
  const page = await signIn(server, MEI, CLASS);
  await expectAll(page.locator(".chat-name"), ["Class 4B", "notes to self (18)"]);
  await expectAll(page.locator(".chat-preview"), ["我 (17): Second", "Hello"]);
  await expectAll(page.locator(".author"), ["You (43)", "我 (17)"]);
  await expectAll(page.locator(".quote strong"), ["You (43)"]);
  await expectAll(page.locator(".pin-preview"), ["You (43): First"]);
});

test("a first message to a stranger is refused with the reason, in the user's language", async () => {
  const server = await openClass(await serve(["--demo", "--direct-chats", "shared"]));
  const page = await signIn(server, MEI, undefined, { locale: "zh-CN" });
  const reason = "你只能向在同一群组中可见的成员发起聊天。";
  await button(page, "发起聊天").first().click();
  await page.getByRole("dialog").getByText(reason).waitFor();
  await page.keyboard.type("stranger\n");
  await composer(page).fill("你好");
  await composer(page).press("Enter");
  await row(page, "你好").getByText(reason).waitFor();
});

test("a list of 2,000 members loads only the profiles that come on screen", async () => {
  const server = await serve();
  const members = Array.from({ length: 1999 }, (_, index) => `u${1000 + index}`);
  await server.admin("group.create", { group: "class", members: [MEI, ...members] });
  await setProfile(server, "u2998", { name: "Zoe Last" });
  const page = await signIn(server, MEI, CLASS);
  const asked = recordProfileQueries(page);
  await page.reload();
  const details = await openDetails(page);
  await button(details, "Show everyone").click();
  await details.locator('[data-user="u2998"]').scrollIntoViewIfNeeded();
  await details.getByText("Zoe Last").waitFor();
  expect(asked).toContain("u2998");
  expect(asked.size).toBeLessThan(100);
});
