import type { Server } from "bida-tests/harness";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import {
  act,
  button,
  chatRow,
  composer,
  connected,
  expectStatus,
  expectTexts,
  focusedName,
  row,
  say,
  storedTexts,
  useStage,
} from "./stage";

const { serve, visit, signIn } = useStage();
const TEAM = "group:team";

async function serveTeam(members = ["bob", "carol"], owner = "alice"): Promise<Server> {
  const server = await serve();
  await server.admin("group.create", { group: "team", name: "Team", members: ["alice", ...members], owner });
  return server;
}

async function membersOf(server: Server, chat = TEAM): Promise<string[]> {
  const { members } = await server.admin("members", { chat });
  return members.map(({ user }: any) => user).sort();
}

async function createGroup(page: Page, name: string, members: string): Promise<void> {
  await button(page, "New group").click();
  await page.getByLabel("Group name").fill(name);
  await page.getByLabel("Members", { exact: true }).fill(members);
  await button(page, "Create group").dblclick();
}

test("a double click on Remove asks about one person, removes that one, and the focus stays in the dialog", async () => {
  const people = Array.from({ length: 14 }, (_, index) => `member-${index + 10}`);
  const server = await serveTeam(people);
  const page = await signIn(server, "alice", TEAM);
  await button(page, "Chat details").click();
  await button(page, "Remove member-13").dblclick({ delay: 100 });
  const question = page.getByRole("dialog", { name: "Remove member-13 from the group?" });
  await button(question, "Remove").dblclick({ delay: 100 });
  await page.getByRole("dialog").getByText("14 members").waitFor();
  expect(await page.getByRole("dialog").count()).toBe(1);
  expect(await membersOf(server)).toEqual(["alice", ...people.filter((user) => user !== "member-13")]);
  await expect.poll(() => page.locator("dialog:focus-within").count()).toBe(1);
});

test("a group made on a hanging link is listed at once, and nothing moves the user later", async () => {
  const server = await serve();
  await server.call("carol", "send", { chat: "user:alice", text: "Hello" });
  const page = await signIn(server, "alice");
  await chatRow(page, "carol").waitFor();
  process.kill(server.process.pid, "SIGSTOP");
  const resume = () => void process.kill(server.process.pid, "SIGCONT");
  try {
    await createGroup(page, "Trip", "bob");
    await chatRow(page, "Trip").getByText("Waiting to be created").waitFor();
    await expect.poll(() => focusedName(page)).toBe("Message");
    await say(page, "Welcome");
    await chatRow(page, "carol").click();
    await page.getByRole("heading", { name: "carol" }).waitFor();
    await page.keyboard.type("For carol ");
  } finally {
    resume();
  }
  await chatRow(page, "Trip").getByText("Waiting to be created").waitFor({ state: "detached" });
  await page.keyboard.type("alone\n");

  await expect.poll(() => storedTexts(server, "carol", "user:alice")).toEqual(["Hello", "For carol alone"]);
  await expect
    .poll(async () => (await server.call("bob", "chats")).chats)
    .toMatchObject([{ name: "Trip", last: { text: "Welcome" } }]);
});

test("a group needs a name, and one that is refused can be corrected", async () => {
  const server = await serve();
  await server.call("bob", "block", { user: "alice", on: true });
  const page = await signIn(server, "alice");
  await createGroup(page, " \u3000 ", "bob, carol");
  await page.getByRole("alert").getByText("Give the group a name").waitFor();
  await page.getByLabel("Group name").fill("Trip");
  await page.keyboard.press("Enter");

  await page.getByText("The group “Trip” could not be created").waitFor();
  await button(page, "Change and try again").click();
  expect(await page.getByLabel("Members", { exact: true }).inputValue()).toBe("bob, carol");
  await page.getByLabel("Members", { exact: true }).fill("carol");
  await page.keyboard.press("Enter");
  await page.getByText("2 members").waitFor();
  await page.locator(".banner").waitFor({ state: "detached" });
});

test("“New group” is offered only where users may create one", async () => {
  const server = await serve([]);
  const page = await visit(server);
  await page.getByLabel("Token", { exact: true }).fill(server.token("alice"));
  await page.keyboard.press("Enter");
  await connected(page);
  await page.getByText("No chats yet").waitFor();
  expect(await button(page, "New group").count()).toBe(0);
});

test("every change made offline shows at once as pending, and ends as the user left it", async () => {
  const server = await serveTeam();
  await server.admin("group.create", { group: "old", name: "Old", members: ["alice", "bob"] });
  await server.call("alice", "send", { chat: TEAM, text: "Oops" });
  const page = await signIn(server, "alice", TEAM);
  await page.getByText("3 members").waitFor();
  await row(page, "Oops").waitFor();
  await server.stop();
  await page.getByText("The server cannot be reached").waitFor();

  await act(page, "Oops", "Recall");
  await button(page.getByRole("dialog"), "Recall").click();
  await expectTexts(page, ["Recalling… Others can still see it."]);
  await button(page, "Chat details").click();
  const mute = page.getByRole("switch", { name: "Mute" });
  for (const isOn of ["true", "false"]) {
    await mute.click();
    await expect.poll(() => mute.getAttribute("aria-checked")).toBe(isOn);
    await mute.getByText("Pending").waitFor();
  }
  await page.getByLabel("Group name").fill("Crew");
  await page.keyboard.press("Enter");
  await page.getByLabel("Add people").fill("dave");
  await page.keyboard.press("Enter");
  await page.getByRole("listitem").filter({ hasText: "dave" }).getByText("Adding").waitFor();
  await page.keyboard.press("Escape");
  await chatRow(page, "Crew").getByText("Change pending").waitFor();

  await chatRow(page, "Old").click();
  await button(page, "Chat details").click();
  await button(page, "Leave group").click();
  await button(page.getByRole("dialog", { name: "Leave this group?" }), "Leave group").click();
  await chatRow(page, "Old").getByText("Waiting to leave").waitFor();
  await expect.poll(() => focusedName(page)).toContain("Old");

  await server.restart();
  await chatRow(page, "Old").waitFor({ state: "detached" });
  await expect.poll(() => focusedName(page)).toBe("Chats");
  const { chats } = await server.call("alice", "chats");
  expect(chats).toMatchObject([{ name: "Crew", last: { recalled: true } }]);
  expect(chats[0].muted).toBeFalsy();
  expect(await membersOf(server)).toEqual(["alice", "bob", "carol", "dave"]);
  await expect.poll(() => page.locator(".pending-mark").count()).toBe(0);
});

test("a refusal to add people stands by the field, which keeps its text", async () => {
  const server = await serveTeam();
  await server.call("erin", "block", { user: "alice", on: true });
  const page = await signIn(server, "alice", TEAM);
  await button(page, "Chat details").click();
  const field = page.getByLabel("Add people");
  await field.fill("dave, erin, frank");
  await page.keyboard.press("Enter");
  await page.locator(".field", { has: field }).getByRole("alert").getByText("not allowed").waitFor();
  expect(await field.inputValue()).toBe("dave, erin, frank");

  await field.fill("dave, frank");
  await page.keyboard.press("Enter");
  await expect.poll(() => field.inputValue()).toBe("");
  expect(await membersOf(server)).toEqual(["alice", "bob", "carol", "dave", "frank"]);
  await expect.poll(() => page.locator(".banner").count()).toBe(0);
});

test("someone who is removed from an open group sees its name, what happened and their draft", async () => {
  const server = await serve();
  const { chat } = await server.call("bob", "group.create", { group: "~1", name: "Book club", members: ["alice"] });
  const page = await signIn(server, "alice", chat);
  await page.getByText("2 members").waitFor();
  await composer(page).fill("Half a thought");
  await server.call("bob", "group.remove", { chat, members: ["alice"] });
  for (const step of [() => {}, () => page.reload()]) {
    await step();
    await page.getByText("You are no longer a member").waitFor();
    await page.getByRole("heading", { name: "Book club" }).waitFor();
    await page.getByText("Draft: Half a thought").waitFor();
    expect(await composer(page).or(page.getByText("Say hello")).count()).toBe(0);
  }
});

test("someone who is removed while a message waits sees the group's name, and why it was not sent", async () => {
  const server = await serve();
  const { chat } = await server.call("bob", "group.create", { group: "~1", name: "Book club", members: ["alice"] });
  const page = await signIn(server, "alice", chat);
  await page.getByText("2 members").waitFor();
  let isCut = true;
  await page.routeWebSocket(/v1\/ws/, (socket) => void (isCut ? socket.close() : socket.connectToServer()));
  await page.reload();
  await say(page, "Too late");
  await row(page, "Too late").waitFor();
  await server.call("bob", "group.remove", { chat, members: ["alice"] });
  isCut = false;

  await expectStatus(page, "Too late", "Not sent");
  await page.reload();
  await page.getByText("You are no longer a member").waitFor();
  await chatRow(page, "Book club").waitFor();
  await button(page, "Delete").click();
  await page.getByText("No chats yet").waitFor();
});

test("the focus stays in the chat after Unblock", async () => {
  const server = await serve();
  await server.call("alice", "block", { user: "bob", on: true });
  const page = await signIn(server, "alice", "user:bob");
  await button(page, "Unblock").press("Enter");
  await composer(page).waitFor();
  await expect.poll(() => page.locator(".conversation:focus-within").count()).toBe(1);
});
