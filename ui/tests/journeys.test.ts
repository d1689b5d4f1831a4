import { readFileSync } from "node:fs";
import { BROWSERS, Files, type Server } from "bida-tests/harness";
import { describe, expect, test } from "vitest";
import { ME, serveChat, serveHost, stored, storedTexts, tell } from "./host";
import {
  act,
  button,
  chatRow,
  COMPOSER,
  expectDraft,
  expectStatus,
  expectTexts,
  message,
  row,
  say,
  TEXTS,
  useBrowser,
} from "./tabs";

/** A page with an inbox. It has its own copy of the script, so that loading it does not depend on a browser's cache. */
async function serveInbox(server: Server): Promise<string> {
  const page = `<!doctype html>
    <bida-inbox url="${server.httpUrl}" user="${ME}"></bida-inbox>
    <script type="module">
      import "/bida-ui.js";
      document.querySelector("bida-inbox").token = () => fetch("/chat-token").then((answer) => answer.text());
    </script>`;
  return serveHost(server, { "/": page, "/bida-ui.js": (await server.http("/bida-ui.js")).text });
}

async function readSeq(server: Server): Promise<number> {
  return (await server.call(ME, "chats", { chat: "user:bob" })).chats[0].readSeq;
}

describe.each(Object.entries(BROWSERS))("%s", (_name, start) => {
  const newProfile = useBrowser(start);

  /** An inbox in which the user has opened the chat with bob, who has said hello. */
  async function openChat() {
    const server = await serveChat();
    await tell(server, "bob", ME, "Hello");
    const url = await serveInbox(server);
    const open = await newProfile();
    const openTab = async () => {
      const tab = await open(url);
      await tab.click(chatRow("bob"));
      await tab.sees(message("Hello"));
      return tab;
    };
    return { server, tab: await openTab(), openTab };
  }

  test("a new chat's message is sent, delivered and read, and the answer arrives and is marked as read", async () => {
    const server = await serveChat();
    const tab = await (await newProfile())(await serveInbox(server));
    await tab.click(button("New chat", { css: ".sidebar" }));
    await tab.sees("dialog input:focus");
    await tab.type("bob");
    await tab.press("Enter");
    await tab.sees(`${COMPOSER}:focus`);
    await tab.type("Is it for sale?");
    await tab.press("Enter");
    await expectStatus(tab, "Is it for sale?", "Sent");
    await expectDraft(tab, "");

    const bob = await server.connect("bob", { after: "oldest" });
    await expectStatus(tab, "Is it for sale?", "Delivered");
    await server.call("bob", "read", { chat: `user:${ME}`, seq: 1 });
    await expectStatus(tab, "Is it for sale?", "Read");

    await tell(server, "bob", ME, "是的 👍");
    await expectTexts(tab, ["Is it for sale?", "是的 👍"]);
    await bob.waitForFrame("read", { by: ME, seq: 2 });
  });

  test("a reply, an edit and a recall reach the server, and the other side's show", async () => {
    const { server, tab } = await openChat();
    await act(tab, "Hello", "Reply");
    await tab.sees(`${COMPOSER}:focus`);
    await tab.type("At 1");
    await tab.press("Enter");
    await expectStatus(tab, "At 1", "Sent");
    expect((await stored(server))[1]).toMatchObject({ text: "At 1", replyTo: 1 });

    await act(tab, "At 1", "Edit");
    await expectDraft(tab, "At 1");
    await tab.sees(`${COMPOSER}:focus`);
    await tab.press("Backspace");
    await tab.type("2");
    await tab.press("Enter");
    await expect.poll(() => storedTexts(server)).toEqual(["Hello", "At 2"]);

    await server.call("bob", "edit", { chat: `user:${ME}`, seq: 1, text: "Lunch?" });
    await expectTexts(tab, ["Lunch?", "At 2"]);
    await tab.sees({ css: ".quote bdi", name: "Lunch?", within: row("At 2") });

    await act(tab, "At 2", "Recall");
    await tab.click(button("Recall", { css: "dialog" }));
    await expect.poll(async () => (await stored(server))[1].recalled).toBe(true);
    await server.call("bob", "recall", { chat: `user:${ME}`, seq: 1 });
    await expectTexts(tab, ["Message recalled", "Message recalled"]);
  });

  test("a chat opens at its first unread message, and only what has been on screen is marked as read", async () => {
    const server = await serveChat();
    await tell(server, "bob", ME, ...Array.from({ length: 150 }, (_, index) => String(index + 1)));
    await server.call(ME, "read", { chat: "user:bob", seq: 40 });
    const tab = await (await newProfile())(await serveInbox(server));
    await tab.sees({ css: ".badge", name: "110" });
    await tab.click(chatRow("bob"));

    await tab.sees({ css: ".divider", name: "New messages", within: row("41") });
    await tab.sees(message("41"));
    await expect.poll(() => readSeq(server)).toBeGreaterThan(40);
    // The list's edge may cut a row, so that its end shows and its middle does not.
    expect(await readSeq(server)).toBeLessThanOrEqual(Number((await tab.textsInView(TEXTS)).at(-1)) + 1);
    expect(await tab.textsInView(TEXTS)).toContain("41");

    await tab.click(button("Go to the latest message"));
    await tab.sees(message("150"));
    await expect.poll(() => readSeq(server)).toBe(150);
  });

  test("messages written while the server is down outlast a reload, and arrive once and in order", async () => {
    const { server, tab } = await openChat();
    await server.kill();
    await tab.sees(".banner");
    await say(tab, "one");
    await say(tab, "two");
    await expectTexts(tab, ["Hello", "one", "two"]);

    await tab.reload();
    await tab.click(chatRow("bob"));
    await expectTexts(tab, ["Hello", "one", "two"]);
    await server.restart();
    // The outbox keeps its order, so a repeat of the others would be stored before this one.
    await say(tab, "three");
    await expectStatus(tab, "three", "Sent");
    expect(await storedTexts(server)).toEqual(["Hello", "one", "two", "three"]);
    await expectTexts(tab, ["Hello", "one", "two", "three"]);
  });

  test("a draft outlasts a reload, and is sent only when the user says so", async () => {
    const { server, tab } = await openChat();
    await tab.click(COMPOSER);
    await tab.type("Half a");
    await expectDraft(tab, "Half a");

    await tab.reload();
    await tab.sees({ css: ".chat-preview", name: "Draft: Half a" });
    await tab.click(chatRow("bob"));
    await expectDraft(tab, "Half a");
    await tab.click(COMPOSER);
    await tab.type(" thought");
    await tab.click(button("Send"));
    await expectStatus(tab, "Half a thought", "Sent");
    expect(await storedTexts(server)).toEqual(["Hello", "Half a thought"]);
  });

  test("two tabs show each other's messages, and one carries on when the other closes", async () => {
    const { server, tab: first, openTab } = await openChat();
    const second = await openTab();
    await say(second, "from the second");
    await expectStatus(second, "from the second", "Sent");

    await first.bringToFront();
    await expectTexts(first, ["Hello", "from the second"]);
    await say(first, "from the first");
    await expectStatus(first, "from the first", "Sent");
    await first.close();

    await second.bringToFront();
    await tell(server, "bob", ME, "Still there?");
    await second.sees(message("Still there?"));
    await say(second, "Yes");
    await expectStatus(second, "Yes", "Sent");
    const all = ["Hello", "from the second", "from the first", "Still there?", "Yes"];
    await expectTexts(second, all);
    expect(await storedTexts(server)).toEqual(all);
  });

  test("a photo is sent without its location and the right way up, and opens in the viewer", async () => {
    const { server, tab } = await openChat();
    const photo = readFileSync(new URL("../../web/tests/media/photo.jpg", import.meta.url));
    // The tests' small driver cannot work a file picker, so the page fills the input as one would.
    const choose = `(input) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(${JSON.stringify([...photo])})], "photo.jpg"));
      input.files = transfer.files;
      input.dispatchEvent(new Event("change"));
    }`;
    await tab.map(".composer input", choose as any);
    await tab.sees(".tray img");
    await say(tab, "Look");
    await expectStatus(tab, "Look", "Sent");
    const [file] = (await stored(server)).at(-1).files;
    expect(file).toMatchObject({ type: "image/jpeg", width: 64, height: 96 });
    expect((await new Files(server, server.token("bob")).download(file.file)).includes("Hidden Cove")).toBe(false);

    await tab.sees(".picture img.loaded");
    await tab.click(".picture");
    await expect.poll(() => tab.map(".slide > img.loaded", (image) => image.naturalHeight)).toEqual([96]);
  });

  test("the server's own web chat signs a user in, and sends and receives", async () => {
    const server = await serveChat(["--demo"]);
    await tell(server, "bob", ME, "Hello");
    const tab = await (await newProfile())(server.httpUrl);
    await tab.click(".sign-in .field input");
    await tab.type(ME);
    await tab.press("Enter");
    await tab.click(chatRow("bob"));
    await say(tab, "Hi");
    await expectStatus(tab, "Hi", "Sent");
    await tell(server, "bob", ME, "Welcome");
    await expectTexts(tab, ["Hello", "Hi", "Welcome"]);
  });
});
