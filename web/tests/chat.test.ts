import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { act, button, chatRow, composer, expectStatus, expectTexts, row, say, storedTexts, useStage } from "./stage";

const { serve, signIn } = useStage();

test("a message goes from sent to delivered to read, with a badge, presence and typing on the way", async () => {
  const server = await serve();
  const alice = await signIn(server, "alice");
  await button(alice.locator(".main-pane"), "New chat").click();
  await alice.getByLabel("Who do you want").fill("bob");
  await alice.keyboard.press("Enter");
  await say(alice, "first");
  await expectStatus(alice, "first", "Sent");

  const bob = await signIn(server, "bob");
  await say(alice, "second");
  await expectStatus(alice, "second", "Delivered");
  await bob.getByLabel("2 unread messages").waitFor();
  await expect.poll(() => bob.title()).toBe("(2) Bida");

  await chatRow(bob, "alice").click();
  await expectStatus(alice, "first", "Read");
  await bob.getByText("New messages").waitFor();
  await expect.poll(() => bob.title()).toBe("Bida");

  await bob.locator(".main-pane").getByText("Online", { exact: true }).waitFor();
  await composer(alice).fill("thi");
  await bob.locator(".main-pane").getByText("typing…").waitFor();
  await alice.close();
  await bob.getByText("Not online").waitFor();
});

test("replies, reactions, edits and recalls reach the other side", async () => {
  const server = await serve();
  const [alice, bob] = await Promise.all([signIn(server, "alice", "user:bob"), signIn(server, "bob", "user:alice")]);
  await bob.getByText("No messages yet").waitFor();
  await say(alice, "Lunch at one?");
  await expect.poll(() => bob.locator(".announcer").textContent()).toBe("alice: Lunch at one?");
  await act(bob, "Lunch at one?", "Reply");
  await say(bob, "Yes");
  const quote = () => row(alice, "Yes").locator(".quote").textContent();
  await expect.poll(quote).toContain("Lunch at one?");

  await act(alice, "Yes", "React");
  await button(alice, "🎉").click();
  await button(bob, "🎉 1 from alice").click();
  await button(alice, "🎉 2 from alice, bob").click();
  await button(bob, "🎉 1 from bob").waitFor();

  await composer(alice).fill("a draft");
  await act(alice, "Lunch at one?", "Edit");
  await say(alice, "Lunch at two?");
  await row(bob, "Lunch at two?").getByText("edited").waitFor();
  await expect.poll(() => composer(alice).inputValue()).toBe("a draft");

  await act(alice, "Lunch at two?", "Recall");
  await button(alice.getByRole("dialog"), "Recall").click();
  await expectTexts(bob, ["Message recalled", "Yes"]);
  expect(await bob.getByText("Lunch").count()).toBe(0);
});

test("an owner creates, renames, fills and hands over a group, and a member mutes and leaves it", async () => {
  const server = await serve();
  const [alice, bob] = await Promise.all([signIn(server, "alice"), signIn(server, "bob")]);
  await button(alice, "New group").click();
  await alice.getByLabel("Group name").fill("Trip");
  await alice.getByLabel("Members", { exact: true }).fill("bob，carol, ");
  await button(alice, "Create group").click();
  await alice.getByText("3 members").waitFor();
  await say(alice, "Welcome");

  await button(alice, "Chat details").click();
  const details = alice.getByRole("dialog");
  await details.getByLabel("Group name").fill("Road trip");
  await button(details, "Save").click();
  await details.getByLabel("Add people").fill("dave");
  await button(details, "Add").click();
  await button(details, "Remove carol").click();
  await button(alice, "Remove").click();
  await expect
    .poll(async () => (await details.locator(".person").allTextContents()).sort())
    .toEqual(["alice", "bob", "dave"]);
  await button(details, "Make bob the owner").click();
  await button(alice, "Confirm").click();
  await button(details, "Remove dave").waitFor({ state: "detached" });

  await details.getByRole("switch", { name: "Mute" }).click();
  await alice.getByRole("img", { name: "Muted" }).waitFor();
  await button(details, "Leave group").click();
  await button(alice.getByRole("dialog", { name: "Leave this group?" }), "Leave group").click();
  await alice.getByText("No chats yet").waitFor();

  await chatRow(bob, "Road trip").click();
  await bob.getByText("2 members").waitFor();
  await act(bob, "Welcome", "Recall");
  await button(bob.getByRole("dialog"), "Recall").click();
  await expectTexts(bob, ["Message recalled"]);
});

test("a blocked sender sees why a message failed, and can retry or delete it", async () => {
  const server = await serve();
  const [alice, bob] = await Promise.all([signIn(server, "alice", "user:bob"), signIn(server, "bob", "user:alice")]);
  await say(alice, "hello");
  await button(bob, "Chat details").click();
  await bob.getByRole("switch", { name: "Block" }).click();
  await expect.poll(async () => (await server.call("bob", "blocks")).users).toEqual(["alice"]);
  await bob.keyboard.press("Escape");

  await say(alice, "again", "never mind");
  await expectStatus(alice, "never mind", "Not sent");
  await row(alice, "again").getByText("You are not allowed to do that").waitFor();
  await button(row(alice, "never mind"), "Delete").click();
  await act(alice, "hello", "Edit");
  await say(alice, "hello there");
  await alice.locator(".banner", { hasText: "A change was refused" }).getByText("hello there").waitFor();
  await button(alice, "Dismiss").click();

  await bob.getByText("You blocked alice").waitFor();
  await button(bob, "Settings").click();
  await button(bob.getByRole("dialog"), "Unblock").click();
  await expect.poll(async () => (await server.call("bob", "blocks")).users).toEqual([]);
  await button(row(alice, "again"), "Retry").click();
  await expectTexts(bob, ["hello", "again"]);
  await expectTexts(alice, ["hello", "again"]);
});

test("a message that the back end rewrites shows once, and one that it rejects shows the reason", async () => {
  const reason = "No <b>links</b>, please";
  const backEnd = createServer(async (request, response) => {
    const { data } = (await json(request)) as any;
    const rewrite = { action: "rewrite", text: data.text.replace("darn", "****") };
    response.end(JSON.stringify(data.text.includes("http") ? { action: "reject", reason } : rewrite));
  });
  await once(backEnd.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void backEnd.close());
  const url = `http://127.0.0.1:${(backEnd.address() as AddressInfo).port}`;
  const server = await serve(["--demo", "--check-url", url, "--webhook-secret", `whsec_${"A".repeat(32)}`]);
  const alice = await signIn(server, "alice", "user:bob");
  await say(alice, "darn it", "see http");
  await row(alice, "see http").getByText(reason, { exact: true }).waitFor();
  await expectTexts(alice, ["**** it", "see http"]);
  await expectStatus(alice, "see http", "Not sent");
});

test("markup in text, data, names and reactions is shown as text", async () => {
  const server = await serve();
  const name = `<img src=x id=injected>&amp;#/?"`;
  const text = `<b id="injected">bold</b><script>document.title="ran"</script> 你好 👨‍👩‍👧 \u202eabc\u2028\x1b[31m`;
  const chat = "group:<i id=injected>%";
  await server.admin("group.create", {
    group: chat.slice(6),
    name: "<h1 id=injected>Team",
    members: [name, "bob"],
    owner: name,
  });
  await server.call(name, "send", { chat, text, data: { html: "<hr id=injected>" } });
  await server.call(name, "send", { chat, text: "reply", replyTo: 1 });
  await server.call(name, "react", { chat, seq: 1, emoji: "<u id=injected>", on: true });

  const bob = await signIn(server, "bob");
  await chatRow(bob, "<h1 id=injected>Team").click();
  await expectTexts(bob, [text, "reply"]);
  expect(await bob.locator(".author").textContent()).toBe(name);
  expect(await bob.locator(".reaction").textContent()).toBe(`<u id=injected> 1 from ${name}`);
  await bob.getByText("Attached data").click();
  await bob.getByText("<hr id=injected>").waitFor();
  await button(bob, "Chat details").click();
  const owner = button(bob.getByRole("dialog"), `${name} Owner`);
  await owner.waitFor();
  expect(await bob.locator("#injected").count()).toBe(0);

  await owner.click();
  await bob.getByRole("heading", { name }).waitFor();
  await say(bob, text);
  await expect.poll(() => storedTexts(server, name, "user:bob")).toEqual([text]);
  expect(await bob.locator("#injected").count()).toBe(0);
});

test("Enter sends, but not during IME composition, with Shift, or past the size limit", async () => {
  const server = await serve();
  const alice = await signIn(server, "alice", "user:bob");
  const devtools = await alice.context().newCDPSession(alice);
  await composer(alice).focus();

  await devtools.send("Input.imeSetComposition", { text: "nihao", selectionStart: 5, selectionEnd: 5 });
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 13 });
  await devtools.send("Input.insertText", { text: "你好" });
  // Safari's order: the composition has already ended when its Enter arrives.
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await alice.keyboard.press("Shift+Enter");
  await alice.keyboard.insertText("世界");
  await alice.keyboard.press("Enter");
  await expect.poll(() => storedTexts(server, "bob", "user:alice")).toEqual(["你好\n世界"]);

  const oversized = "word ".repeat(14_000);
  await say(alice, oversized);
  await alice.getByRole("alert").getByText("It is too large").waitFor();
  expect(await composer(alice).inputValue()).toBe(oversized);
  await expectTexts(alice, ["你好\n世界"]);
});
