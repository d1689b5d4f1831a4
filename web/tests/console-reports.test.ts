import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { filesAs } from "./attaching";
import { confirm, fact, goToSection, heading, link, SUPPORT, useConsoleStage } from "./console";
import { media } from "./media";
import { CHEN, CLASS, expectAll, LEO, MEI, OMAR, openClass, setProfile, write } from "./school";
import { act, button, expectAccessible, expectTexts, PHONE, storedTexts } from "./stage";

const { serve, signIn, openConsole } = useConsoleStage();

test("a report is followed to a ban after its author has recalled the message", async () => {
  const server = await openClass(await serve());
  const photo = media("photo.png");
  const file = await filesAs(server, LEO).upload(photo, { filename: "proof.png", filetype: "image/png" });
  await write(server, MEI, "Hello all");
  const { seq } = await write(server, LEO, "Nobody likes you", { files: [{ file }] });
  await server.call(LEO, "edit", { chat: CLASS, seq, text: "Stay home tomorrow" });
  const [mei, leo] = await Promise.all([signIn(server, MEI, CLASS), signIn(server, LEO, CLASS)]);
  await act(mei, "Stay home tomorrow", "Report");
  await mei.getByLabel("Reason (optional)").fill("He keeps doing this");
  await button(mei, "Send report").click();
  await expect.poll(async () => (await server.admin("reports")).reports.length).toBe(1);
  await act(leo, "Stay home tomorrow", "Recall");
  await button(leo.getByRole("dialog"), "Recall").click();
  await expectTexts(mei, ["Hello all", "Message recalled"]);

  const page = await openConsole(server, "#/reports");
  const report = page.locator(".report");
  await expectTexts(report, ["Stay home tomorrow"]);
  await expectAll(report.locator(".versions .text"), ["Nobody likes you"]);
  await expectAll(report.locator(".tag"), ["Original erased"]);
  await expectAll(fact(report, "Reason"), ["He keeps doing this"]);
  await expectAll(fact(report, "Reported by"), ["王小美 (42)"]);
  expect(await button(report, "Recall message").count()).toBe(0);
  await expectAccessible(page);

  await button(report, "View proof.png").click();
  await page.waitForFunction(() => document.querySelector<HTMLImageElement>("dialog img")?.naturalWidth);
  await page.keyboard.press("Escape");
  const [download] = await Promise.all([page.waitForEvent("download"), button(report, "Download proof.png").click()]);
  expect(readFileSync(await download.path())).toEqual(photo);

  await link(report, "Show in the chat").click();
  await expectAll(page.locator(".highlighted .text"), ["Message recalled"]);
  await page.goBack();
  await confirm(report, "Ban author", "Cancel");
  await server.call(LEO, "unread");
  await confirm(report, "Ban author", "Ban");
  await expectAll(report.locator(".tag"), ["Original erased", "Author banned"]);
  await leo.getByText("This account is banned").waitFor();

  // The ban does not stop the inquiry.
  await link(report, "Léo Martin (43)").click();
  await expectAll(fact(page, "Status"), ["Banned"]);
  await link(page, "Class 4B ID class").click();
  await expectTexts(page, ["Hello all", "Message recalled"]);
  await goToSection(page, "Reports");
  await confirm(report, "Close report", "Close report");
  await heading(page, "No open reports").waitFor();
  expect((await server.admin("reports")).reports).toEqual([]);

  await goToSection(page, "Audit log");
  await expectAll(page.locator("td.write"), ["Closed a report ", "Banned a user "]);
  const ban = page.getByRole("row").filter({ hasText: "Banned a user" });
  expect((await ban.getByRole("cell").allTextContents()).slice(1)).toEqual([SUPPORT, "Banned a user ", LEO]);
  await expectAccessible(page);
});

test("on a phone, a message in a direct chat is recalled for all of its reports, and a colleague may close one first", async () => {
  const server = await openClass(await serve());
  await server.call(LEO, "send", { chat: `user:${MEI}`, text: "Send me your password" });
  await server.call(MEI, "report", { chat: `user:${LEO}`, seq: 1 });
  await server.call(LEO, "report", { chat: `user:${MEI}`, seq: 1, reason: "That was not me" });
  await write(server, LEO, "Buy gold");
  const { report: last } = await server.call(OMAR, "report", { chat: CLASS, seq: 1 });
  const page = await openConsole(server, "#/reports", { ...PHONE, colorScheme: "dark" });
  const reports = page.locator(".report");
  await expectAll(fact(reports, "Reason"), ["None given", "That was not me", "None given"]);
  await expectAccessible(page);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);

  await confirm(reports.first(), "Recall message", "Recall");
  await expectAll(reports.locator(".tag"), ["Original erased", "Original erased"]);
  expect(await storedTexts(server, MEI, `user:${LEO}`)).toEqual([undefined]);
  expect(await storedTexts(server, MEI, CLASS)).toEqual(["Buy gold"]);

  await server.admin("report.close", { report: last });
  await confirm(reports.last(), "Close report", "Close report");
  await expectTexts(page, ["Send me your password", "Send me your password"]);
});

test("what users wrote stays text, and a picture on another host loads only after a click", async () => {
  const server = await openClass(await serve());
  const avatar = "https://pictures.invalid/me.png";
  const hostile = `<img src="${avatar}"><script>alert(1)</script>`;
  const author = `<b>a&b=c#d?%2F</b>`;
  await setProfile(server, author, { name: hostile, avatar, data: { bio: hostile } });
  await server.admin("group.update", { chat: CLASS, name: hostile });
  await server.admin("group.add", { chat: CLASS, members: [author] });
  const file = await filesAs(server, author).upload("<svg/>", { filename: "<i>a.svg", filetype: "image/svg+xml" });
  await write(server, author, hostile, { data: { html: hostile }, files: [{ file }] });
  await server.call(CHEN, "report", { chat: CLASS, seq: 1, reason: hostile });

  const page = await openConsole(server);
  const foreign: string[] = [];
  // The browser answers by itself, so nothing leaves this machine.
  await page.route(
    (url) => url.origin !== server.httpUrl,
    (route) => {
      foreign.push(route.request().url());
      return route.fulfill({ contentType: "image/png", body: media("photo.png") });
    },
  );
  const expectOnlyText = async () =>
    expect(await page.locator("main").locator("img, script, b, i, a[href^=http]").count()).toBe(0);
  await goToSection(page, "Users");
  await page.locator(".entry").getByText(hostile).waitFor();
  await expectOnlyText();
  await goToSection(page, "Reports");
  await expectTexts(page, [hostile]);
  await expectAll(fact(page, "Reason"), [hostile]);
  await expectAll(page.locator(".author"), [`${hostile} (${author})`]);
  await expectAll(page.locator(".file-name"), ["<i>a.svg"]);
  await expectOnlyText();
  await link(page, "Show in the chat").click();
  await heading(page, hostile).waitFor();
  await expectTexts(page, [hostile]);
  await expectOnlyText();

  await page.locator(".author a").click();
  await expectAll(fact(page, "ID"), [author]);
  await expectOnlyText();
  expect(foreign).toEqual([]);
  await button(page, "Load the picture").click();
  await page.locator("main .avatar img.loaded").waitFor();
  expect(foreign).toEqual([avatar]);
});
