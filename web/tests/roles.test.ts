import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import {
  CHEN,
  CLASS,
  expectActions,
  expectAll,
  HEAD,
  labelsOf,
  LEO,
  MEI,
  OMAR,
  openClass,
  openDetails,
  write,
} from "./school";
import { act, button, composer, expectAccessible, expectTexts, row, say, useStage } from "./stage";

const { serve, signIn } = useStage();

function expectControls(details: Locator, labels: string[]): Promise<void> {
  return expect.poll(() => labelsOf(details.locator(".member-actions button"))).toEqual(labels);
}

test("a moderator has just the controls that the server allows, and loses them with the role", async () => {
  const server = await openClass(await serve(), [OMAR]);
  await write(server, LEO, "Rude");
  await write(server, LEO, "Fine");
  const [head, chen] = await Promise.all([signIn(server, HEAD, CLASS), signIn(server, CHEN, CLASS)]);
  await expectActions(row(chen, "Rude"), ["React", "Reply", "Report"]);
  const owners = await openDetails(head);
  await button(owners, "Make Ms Chen (17) a moderator").click();
  await expectAll(owners.locator(".tag"), ["Owner", "Moderator", "Moderator"]);
  await expectAccessible(head);

  await expectActions(row(chen, "Rude"), ["React", "Reply", "Pin", "Recall", "Report"]);
  await act(chen, "Rude", "Recall");
  await button(chen.getByRole("dialog"), "Recall").click();
  await expectTexts(head, ["Message recalled", "Fine"]);
  const details = await openDetails(chen);
  await expectControls(details, ["Remove 王小美 (42)", "Remove Léo Martin (43)"]);
  expect(await details.getByLabel("Group name").or(details.getByRole("radio")).count()).toBe(0);
  await button(details, "Remove Léo Martin (43)").click();
  await button(chen, "Remove").click();
  await details.getByLabel("Add people").fill("44");
  await button(details, "Add").click();
  await expectAll(owners.locator(".person"), ["Head Teacher", "Omar Haddad", "Ms Chen", "王小美", "44"]);

  await button(owners, "Dismiss Ms Chen (17) as moderator").click();
  await expectControls(details, []);
  expect(await details.getByLabel("Add people").count()).toBe(0);
});

test("a reader is told why there is no text field, can still react, and gets the draft back", async () => {
  const server = await openClass(await serve(), [CHEN]);
  await write(server, MEI, "Mine");
  const [head, mei] = await Promise.all([signIn(server, HEAD, CLASS), signIn(server, MEI, CLASS)]);
  await composer(mei).fill("Half a thought");
  const owners = await openDetails(head);
  await owners.getByRole("radio", { name: "Moderators" }).click();

  await mei.getByText("Only the owner and moderators can write here").waitFor();
  await mei.getByText("Draft: Half a thought").waitFor();
  expect([await composer(mei).count(), await composer(head).count()]).toEqual([0, 1]);
  await expectActions(row(mei, "Mine"), ["React", "Recall"]);
  await act(mei, "Mine", "React");
  await button(mei, "🎉").click();
  await head.locator(".reaction").waitFor();
  const details = await openDetails(mei);
  await details.getByText("Other readers are hidden").waitFor();
  await details.getByText("5 members").waitFor();
  await expectAll(details.locator(".person"), ["Head Teacher", "Ms Chen", "王小美"]);
  await expectAccessible(mei);
  await mei.keyboard.press("Escape");

  await owners.getByRole("radio", { name: "No one" }).click();
  for (const page of [head, mei]) await page.getByText("This group is read-only").waitFor();
  await owners.getByRole("radio", { name: "Everyone" }).click();
  expect(await composer(mei).inputValue()).toBe("Half a thought");
});

test("a message that waited while the group became read-only says why it was not sent", async () => {
  const server = await openClass(await serve());
  const page = await signIn(server, MEI, CLASS);
  await page.getByText("5 members").waitFor();
  let isCut = true;
  await page.routeWebSocket(/v1\/ws/, (socket) => void (isCut ? socket.close() : socket.connectToServer()));
  await page.reload();
  await say(page, "Too late");
  await server.admin("group.update", { chat: CLASS, writers: "moderators" });
  isCut = false;
  await row(page, "Too late").getByText("Only the owner and moderators can write here").waitFor();
});
