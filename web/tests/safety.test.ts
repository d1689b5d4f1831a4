// The kit's reports, disappearing messages and deleted groups.
import type { Server } from "bida-tests/harness";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { expectActions, expectAll, openDetails } from "./school";
import { act, button, chatRow, composer, expectAccessible, expectTexts, row, texts, useStage } from "./stage";

const { serve, signIn } = useStage();

const TEAM = "group:~team";
const DAY_MS = 86_400_000;

async function startTeam(): Promise<Server> {
  const server = await serve();
  await server.call("alice", "group.create", { group: "~team", name: "Team", members: ["bob", "cy"] });
  return server;
}

const write = (server: Server, user: string, text: string) => server.call(user, "send", { chat: TEAM, text });
const reportDialog = (page: Page) => page.getByRole("dialog", { name: "Report this message?" });

test("a message of someone else's is reported with a reason, unless that is too long or the message is gone", async () => {
  const server = await startTeam();
  for (const text of ["Rude", "Regretted"]) await write(server, "bob", text);
  await write(server, "cy", "Mine");
  const page = await signIn(server, "cy", TEAM);
  await expectActions(row(page, "Mine"), ["React", "Reply", "Edit", "Recall"]);
  const dialog = reportDialog(page);
  await act(page, "Rude", "Report");
  await dialog.getByLabel("Reason (optional)").fill("x".repeat(1025));
  await button(dialog, "Send report").click();
  await dialog.getByText("That reason is too long").waitFor();
  await expectAccessible(page);
  await dialog.getByLabel("Reason (optional)").fill("Not nice");
  await page.keyboard.press("Enter");
  await page.getByText("Your report was sent").waitFor();
  const { reports } = await server.admin("reports");
  expect(reports).toMatchObject([{ by: "cy", reason: "Not nice", message: { text: "Rude" } }]);

  await act(page, "Regretted", "Report");
  await server.call("bob", "recall", { chat: TEAM, seq: 2 });
  await dialog.getByText("so it cannot be reported").waitFor();
  expect(await button(dialog, "Send report").isDisabled()).toBe(true);
  await page.keyboard.press("Escape");

  await page.locator("bida-inbox").evaluate((inbox) => Object.assign(inbox, { hideReport: true }));
  await expectActions(row(page, "Rude"), ["React", "Reply"]);
});

test("a report that is made offline is sent later, and the kit says so in Chinese too", async () => {
  const server = await startTeam();
  await write(server, "bob", "Rude");
  const page = await signIn(server, "cy", TEAM, { locale: "zh-CN" });
  await expectTexts(page, ["Rude"]);
  let isCut = true;
  await page.routeWebSocket(/v1\/ws/, (socket) => void (isCut ? socket.close() : socket.connectToServer()));
  await page.reload();
  await act(page, "Rude", "举报");
  await button(page, "提交举报").click();
  await page.getByText("举报已保存").waitFor();
  isCut = false;
  await page.reload();
  await expect.poll(async () => (await server.admin("reports")).reports).toMatchObject([{ by: "cy" }]);
});

test("the owner makes messages disappear, and a reader keeps their place while a quote and a draft lose their original", async () => {
  const server = await startTeam();
  const messages = Array.from({ length: 45 }, (_, index) => ({
    ...{ id: index, from: "bob", text: `${index + 1}`, replyTo: index === 24 ? 1 : undefined },
    at: Date.now() - (index < 10 ? 3 * DAY_MS : 1000),
  }));
  await server.admin("import", { chat: TEAM, messages });
  const [owner, reader] = await Promise.all([signIn(server, "alice", TEAM), signIn(server, "cy", TEAM)]);
  await act(reader, "3", "Reply");
  await row(reader, "22").evaluate((item) => item.scrollIntoView({ block: "center" }));
  await button(reader, "Go to the latest message").waitFor();
  await expectAll(row(reader, "25").locator(".quote span"), ["1"]);
  const topOf = async (text: string) => (await row(reader, text).boundingBox())!.y;
  const topBefore = await topOf("22");

  const details = await openDetails(owner);
  await details.getByRole("radio", { name: "1 day" }).click();
  await button(owner.getByRole("dialog", { name: "Erase messages after 1 day?" }), "Cancel").click();
  await expect.poll(() => details.getByRole("radio", { name: "Off" }).isChecked()).toBe(true);
  await details.getByRole("radio", { name: "1 day" }).click();
  await button(owner, "Confirm").click();

  await expect.poll(async () => (await texts(reader))[0]).toBe("11");
  await reader.getByText("Messages disappear after 1 day").waitFor();
  await reader.getByText("The message that you were answering or editing is no longer there").waitFor();
  await expectAll(row(reader, "25").locator(".quote span"), ["It is not available"]);
  await expectAll(reader.locator(".list-edge"), ["Older messages have disappeared"]);
  expect(Math.abs((await topOf("22")) - topBefore)).toBeLessThan(2);
  await expectAccessible(reader);

  await details.getByRole("radio", { name: "Off" }).click();
  await reader.locator(".keep-notice").waitFor({ state: "detached" });
  expect(await (await openDetails(reader)).getByText(/Disappearing messages|Delete group/).count()).toBe(0);
});

test("a deleted user is named as such, and a group that its owner deletes ends for a member who has it open", async () => {
  const server = await startTeam();
  await write(server, "bob", "Bye");
  const [owner, member] = await Promise.all([signIn(server, "alice", TEAM), signIn(server, "cy", TEAM)]);
  await server.admin("user.delete", { user: "bob" });
  await expectAll(member.locator(".message .author"), ["Deleted user"]);
  await composer(member).fill("Unfinished");

  await button(await openDetails(owner), "Delete group").click();
  await button(owner.getByRole("dialog", { name: "Delete this group?" }), "Delete group").click();
  await owner.getByText("Pick a chat").waitFor();
  for (const page of [owner, member]) await chatRow(page, "Team").waitFor({ state: "detached" });
  await member.getByText("or it was deleted").waitFor();
  await expectTexts(member, []);
  await expectAll(member.locator(".chat-title"), ["Team"]);
  await member.locator(".stranded-draft").getByText("Unfinished").waitFor();
});
