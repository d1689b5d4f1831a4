/** Stages the screenshots in docs/images. With BIDA_RETAKE_IMAGES=1 it overwrites them. */

import { fileURLToPath } from "node:url";
import type { Page } from "playwright-core";
import { test } from "vitest";
import { filesAs } from "./attaching";
import { fact, useConsoleStage } from "./console";
import { media } from "./media";
import { CHEN, CLASS, HEAD, LEO, MEI, OMAR, openClass, setProfile, write } from "./school";
import { button, chatRow, expectTexts } from "./stage";

const { serve, signIn, visit, openConsole } = useConsoleStage();

/** Sets the pace of the load in the overview. */
const ROUND_MS = 100;

const SKY = `<linearGradient id="sky" x2="0" y2="1">
    <stop stop-color="#3f83d6"/><stop offset=".6" stop-color="#b9dcf5"/><stop offset="1" stop-color="#ffd9a0"/>
  </linearGradient>
  <rect width="640" height="280" fill="url(#sky)"/><circle cx="470" cy="190" r="42" fill="#fff3c4"/>
  <path d="M0 280V190l110-80 120 95 90-55 150 85 170-50v95z" fill="#5b7f9b"/>
  <path d="M0 280v-40q160-50 330-5t310-5v50z" fill="#2f6b55"/>`;

function face(background: string, hair: string): string {
  return `<rect width="128" height="128" fill="${background}"/><circle cx="64" cy="134" r="46" fill="#fff"/>
    <circle cx="64" cy="48" r="27" fill="${hair}"/><circle cx="64" cy="57" r="22" fill="#f1c9a5"/>`;
}

async function pngOf(page: Page, shapes: string, width: number, height: number): Promise<Buffer> {
  const tab = await page.context().newPage();
  await tab.setContent(`<svg width="${width}" height="${height}">${shapes}</svg>`);
  return tab
    .locator("svg")
    .screenshot()
    .finally(() => tab.close());
}

async function shoot(page: Page, name: string): Promise<void> {
  await page.mouse.move(0, 0);
  await page.evaluate(() => ((document.activeElement?.shadowRoot ?? document).activeElement as HTMLElement).blur());
  const path = fileURLToPath(new URL(`../../docs/images/${name}`, import.meta.url));
  await page.screenshot({ path: process.env.BIDA_RETAKE_IMAGES ? path : undefined });
}

test("chat.png shows a class with pins, mentions, a photo and a streamed reply", async () => {
  const server = await openClass(await serve(), [CHEN, OMAR]);
  const page = await signIn(server, MEI, undefined, { viewport: { width: 1100, height: 760 } });
  const upload = async (user: string, shapes: string, width: number, height: number) =>
    filesAs(server, user).upload(await pngOf(page, shapes, width, height), { filetype: "image/png" });
  for (const [user, name, shapes] of [
    [OMAR, "Omar Haddad", face("#6b9bd8", "#4a3426")],
    [CHEN, "Ms Chen", face("#e89a78", "#2b2220")],
  ] as const) {
    await setProfile(server, user, { name, avatar: `/v1/files/${await upload(user, shapes, 128, 128)}` });
  }
  await setProfile(server, "tutor", { name: "Tutor Bot" });
  await server.admin("group.add", { chat: CLASS, members: ["tutor"] });
  await server.call(OMAR, "send", { chat: `user:${MEI}`, text: "Thanks, that worked." });
  const news = { group: "news", name: "School news", members: [HEAD, MEI], owner: HEAD, writers: "moderators" };
  await server.admin("group.create", news);
  await server.call(MEI, "mute", { chat: "group:news", on: true });
  await server.call(HEAD, "send", { chat: "group:news", text: "Well done, @王小美!", mentions: [MEI] });

  await chatRow(page, "Class 4B").click();
  await write(server, OMAR, "The test is on Friday, in room 12.");
  await write(server, CHEN, "@王小美 and @Léo Martin, you present on Monday.", { mentions: [MEI, LEO] });
  await server.call(LEO, "react", { chat: CLASS, seq: 2, emoji: "👍", on: true });
  for (const seq of [2, 1]) await server.call(CHEN, "pin", { chat: CLASS, seq, on: true });
  const files = [{ file: await upload(MEI, SKY, 640, 280), width: 640, height: 280 }];
  await write(server, MEI, "@Tutor Bot why is the sky blue?", { mentions: ["tutor"], files });
  const { seq } = await server.call("tutor", "send", { chat: CLASS, streaming: true });
  await page.locator(".picture img.loaded").waitFor();
  await page.locator(".message .avatar img.loaded").nth(1).waitFor();
  const text = "Air scatters short waves more than long ones, so blue light reaches you from";
  await server.call("tutor", "stream", { chat: CLASS, seq, text });
  await page.locator(".message").getByText(text).waitFor();
  await chatRow(page, "Class 4B").locator(".badge").waitFor({ state: "detached" });
  await shoot(page, "chat.png");
});

test("break-it.png shows a lost push and its repair", async () => {
  const page = await visit(await serve(), "#/break-it", { viewport: { width: 1366, height: 720 } });
  const pane = (name: string) => page.getByRole("region", { name, exact: true });
  for (const name of ["Alice", "Bob"]) await pane(name).getByText("Connected").waitFor();
  await page.getByRole("switch", { name: "Lose the push" }).click();
  await button(page, "Send as Alice").click();
  await page.locator(".frame.fault").waitFor();
  await button(page, "Send as Alice").click();
  await expectTexts(pane("Bob"), ["Hi 1", "Hi 2"]);
  await pane("Alice").locator(".status.read").nth(1).waitFor();
  await shoot(page, "break-it.png");
});

test("console-reports.png shows a report whose original has been recalled", async () => {
  const server = await openClass(await serve());
  const file = await filesAs(server, LEO).upload(media("photo.png"), { filename: "locker.png", filetype: "image/png" });
  const { seq } = await write(server, LEO, "Nobody wants you in this class.", { files: [{ file }] });
  await server.call(LEO, "edit", { chat: CLASS, seq, text: "Better stay home tomorrow." });
  await server.call(MEI, "report", { chat: CLASS, seq, reason: "He has done this all week." });
  await server.call(LEO, "recall", { chat: CLASS, seq });
  await setProfile(server, "97", { name: "Prize Desk" });
  await server.call("97", "send", { chat: `user:${OMAR}`, text: "You have won! Sign in at https://prize.example" });
  await server.call(OMAR, "report", { chat: "user:97", seq: 1, reason: "Spam" });
  const page = await openConsole(server, "#/reports", { viewport: { width: 1280, height: 720 } });
  await page.getByText("Prize Desk").waitFor();
  await shoot(page, "console-reports.png");
});

test("console-overview.png shows a server under a changing load", async () => {
  const server = await serve(["--rate-limit", "0"]);
  const page = await openConsole(server, "", { viewport: { width: 1280, height: 740 }, colorScheme: "dark" });
  // It takes half a minute to fill the charts, which is worth waiting for only if the picture is kept.
  const wantedPolls = process.env.BIDA_RETAKE_IMAGES ? 14 : 1;
  let polls = 0;
  page.on("response", (answer) => answer.url().endsWith("/overview") && polls++);
  const devices = [await server.connect("user-0")];
  for (let round = 0; polls < wantedPolls; round++) {
    if (round % 4 === 0) devices.push(await server.connect(`user-${devices.length}`));
    const senders = devices.slice(0, 6 + 5 * Math.sin(round / 25));
    await Promise.all(senders.map((device) => device.request("send", { chat: "user:user-0", text: "Hello" })));
    await page.waitForTimeout(ROUND_MS);
  }
  await fact(page, "Stored").waitFor();
  await shoot(page, "console-overview.png");
});
