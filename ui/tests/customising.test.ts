import type { Server } from "bida-tests/harness";
import { expect, test } from "vitest";
import { ME, serveChat, stored, tell } from "./host";
import { button, chatRow, composer, expectAll, expectTexts, heard, say, styleOf, tag, useStage } from "./stage";

const embed = useStage();

function sendData(server: Server, text: string, data: object) {
  return server.call("bob", "send", { chat: `user:${ME}`, text, data });
}

test("each CSS variable takes effect, from the element or from above it", async () => {
  const server = await serveChat();
  await tell(server, "bob", ME, "Hello");
  await tell(server, ME, "bob", "Hi");
  await tell(server, "carol", ME, "Unread");
  const theme = `<style>
    body { --bida-accent: rgb(1, 0, 0); --bida-on-accent: rgb(2, 0, 0); --bida-surface: rgb(3, 0, 0); }
    bida-inbox {
      --bida-canvas: rgb(4, 0, 0); --bida-text: rgb(5, 0, 0); --bida-own-bubble: rgb(6, 0, 0);
      --bida-bubble: rgb(7, 0, 0); --bida-font: "DejaVu Serif"; --bida-font-size: 19px; --bida-radius: 0px;
    }</style>`;
  const { page } = await embed(server, theme + tag(server, "inbox", 'chat="user:bob"') + tag(server, "unread"));
  await expectTexts(page, ["Hello", "Hi"]);
  const effects = [
    ["bida-unread .badge", "background-color", "rgb(1, 0, 0)"],
    ["bida-unread .badge", "color", "rgb(2, 0, 0)"],
    [".sidebar", "background-color", "rgb(3, 0, 0)"],
    [".panel", "background-color", "rgb(4, 0, 0)"],
    [".mine .text", "color", "rgb(5, 0, 0)"],
    [".mine .bubble", "background-color", "rgb(6, 0, 0)"],
    [".message:not(.mine) .bubble", "background-color", "rgb(7, 0, 0)"],
    [".composer textarea", "font-family", '"DejaVu Serif"'],
    [".mine .text", "font-size", "19px"],
    [".mine .bubble", "border-radius", "0px"],
    [".composer-box", "border-radius", "0px"],
  ] as const;
  for (const [css, property, value] of effects) {
    expect.soft(await styleOf(page.locator(css), property), `${property} of ${css}`).toBe(value);
  }
});

test("the kit is dark when its page is, and not merely when the device is", async () => {
  const server = await serveChat();
  const { page } = await embed(server, tag(server, "inbox"), { profile: { colorScheme: "dark" } });
  const surface = () => styleOf(page.locator(".sidebar"), "background-color");
  expect(await surface()).toBe("rgb(255, 255, 255)");
  await page.addStyleTag({ content: "html { color-scheme: light dark }" });
  expect(await surface()).toBe("rgb(23, 28, 31)");
});

test("strings replace any part of the language that the element or its page names", async () => {
  const server = await serveChat();
  await tell(server, "bob", ME, "Hello");
  const body = `<div lang="zh-CN">${tag(server, "inbox")}</div>`;
  const { page } = await embed(server, body);
  const inbox = page.locator("bida-inbox");
  const title = page.locator(".sidebar-title");
  await expectAll(title, ["聊天"]);
  await inbox.evaluate((element: HTMLElement) => (element.lang = "en"));
  await expectAll(title, ["Chats"]);

  await inbox.evaluate((element: any) => {
    element.strings = { chats: { title: "<b>Buyers</b>", unread: (count: number) => `${count} waiting` } };
  });
  await expectAll(title, ["<b>Buyers</b>"]);
  await page.getByLabel("1 waiting").waitFor();
  await page.getByPlaceholder("Search chats").waitFor();
  await inbox.evaluate((element: any) => (element.strings = undefined));
  await expectAll(title, ["Chats"]);
});

test("displayName names users in the list, the search, the header and a group's messages", async () => {
  const server = await serveChat();
  await tell(server, "carol", ME, "Thanks");
  await tell(server, "7", ME, "Hello");
  await server.admin("group.create", { group: "team", name: "Team", members: [ME, "7"] });
  await server.call("7", "send", { chat: "group:team", text: "Welcome" });
  const { page } = await embed(server, tag(server, "inbox", 'chat="group:team"'));
  await expectAll(page.locator(".chat-name"), ["Team", "7", "carol"]);
  await expectAll(page.locator(".author"), ["7"]);

  await page.locator("bida-inbox").evaluate((element: any) => {
    element.displayName = (user: string) => (user === "7" ? "Ada <Lovelace>" : undefined);
  });
  await expectAll(page.locator(".chat-name"), ["Team", "Ada <Lovelace>", "carol"]);
  await expectAll(page.locator(".author"), ["Ada <Lovelace>"]);
  await page.getByRole("searchbox").fill("love");
  await expectAll(page.locator(".chat-name"), ["Ada <Lovelace>"]);
  await page.locator(".chat-link").click();
  await expectAll(page.locator(".chat-title"), ["Ada <Lovelace>"]);
});

test("displayName comes before a profile's name, which serves for the users that it does not know", async () => {
  const server = await serveChat();
  for (const user of ["7", "8"]) {
    await server.admin("profile.set", { as: user, name: `Profile ${user}` });
    await tell(server, user, ME, "Hello");
  }
  const { page } = await embed(server, tag(server, "inbox"));
  await expectAll(page.locator(".chat-name"), ["Profile 8", "Profile 7"]);
  await page.locator("bida-inbox").evaluate((element: any) => {
    element.displayName = (user: string) => (user === "7" ? "Ada" : undefined);
  });
  await expectAll(page.locator(".chat-name"), ["Profile 8", "Ada"]);
});

test("a conversation on its own is empty after a clear, and still takes messages", async () => {
  const server = await serveChat();
  await server.admin("group.create", { group: "team", name: "Team", members: [ME, "bob"] });
  await server.call("bob", "send", { chat: "group:team", text: "Welcome" });
  const { page } = await embed(server, tag(server, "conversation", 'chat="group:team"'));
  await button(page, "Chat details").click();
  await button(page, "Clear chat").click();
  await button(page.getByRole("dialog", { name: "Clear this chat?" }), "Clear chat").click();
  await page.getByText("No messages yet").waitFor();
  await expectAll(page.locator(".chat-title"), ["Team"]);
  await say(page, "Hi");
  await expectTexts(page, ["Hi"]);
});

test("a renderData card has the host's styles, keeps its state, follows an edit and goes with a recall", async () => {
  const server = await serveChat();
  await sendData(server, "An offer", { price: 5 });
  const body = `<style>.offer { color: rgb(1, 2, 3) }</style>${tag(server, "conversation", 'chat="user:bob"')}`;
  const { page } = await embed(server, body);
  await page.getByText("Attached data").waitFor();
  await page.locator("bida-conversation").evaluate((element: any) => {
    element.renderData = ({ data }: any) => {
      const card = Object.assign(document.createElement("label"), { className: "offer" });
      card.append(`Accept ${data.price}`, Object.assign(document.createElement("input"), { type: "checkbox" }));
      return card;
    };
  });
  const cards = page.locator(".offer");
  await page.getByLabel("Accept 5").check();
  expect(await styleOf(cards, "color")).toBe("rgb(1, 2, 3)");
  expect(await cards.evaluate((card) => Boolean(card.closest("[slot]")?.assignedSlot?.closest(".bubble")))).toBe(true);

  const target = { chat: `user:${ME}`, seq: 1 };
  await server.call("bob", "react", { ...target, emoji: "👍", on: true });
  await page.locator(".reaction").waitFor();
  expect(await page.getByLabel("Accept 5").isChecked()).toBe(true);

  await server.call("bob", "edit", { ...target, text: "An offer", data: { price: 4 } });
  await expectAll(cards, ["Accept 4"]);
  await server.call("bob", "recall", target);
  await expectTexts(page, ["Message recalled"]);
  expect(await page.locator("bida-conversation").innerHTML()).toBe("");
});

test("data that renderData throws on, or draws nothing for, is shown as JSON and harms no other message", async () => {
  const server = await serveChat();
  await sendData(server, "throws", {});
  await sendData(server, "declined", { item: { kind: "other" } });
  await sendData(server, "drawn", { item: { kind: "bike" } });
  const { page } = await embed(server, tag(server, "conversation", 'chat="user:bob"'));
  await page.locator("bida-conversation").evaluate((element: any) => {
    element.renderData = ({ data }: any) => (data.item.kind === "bike" ? new Text("A bike") : null);
  });
  await page.getByText("A bike").waitFor();
  await expectAll(button(page, "Attached data"), ["Attached data", "Attached data"]);
  await button(page, "Attached data").last().click();
  await page.getByText('"kind": "other"').waitFor();
  await say(page, "Nice");
  await expectTexts(page, ["throws", "declined", "drawn", "Nice"]);
});

test("slots replace the brand, the header and the connection banner, and add a footer", async () => {
  const server = await serveChat();
  const slotted = (...names: string[]) => names.map((name) => `<p slot="${name}">own ${name}</p>`).join("");
  const inbox = tag(server, "inbox", "", slotted("brand", "footer", "connection"));
  const conversation = tag(server, "conversation", 'chat="user:bob"', slotted("header", "connection"));
  const { page } = await embed(server, inbox + conversation);
  await composer(page).waitFor();
  await server.kill();
  await expect.poll(async () => (await heard(page, "bida-status")).map(({ state }) => state)).toContain("offline");
  const own = ["own brand", "own footer", "own connection", "own header", "own connection"];
  await expectAll(page.locator("p[slot]:visible"), own);
  expect(await page.locator(".sidebar-title, .chat-header, .banner").filter({ visible: true }).count()).toBe(0);
});

test("events tell the host what was opened, closed and sent, the unread total and the status", async () => {
  const server = await serveChat();
  await tell(server, "bob", ME, "Hello");
  await tell(server, "carol", ME, "Thanks", "Bye");
  const { page } = await embed(server, tag(server, "inbox", 'style="width: 400px"'));
  const inbox = page.locator("bida-inbox");
  const latest = async (type: string) => (await heard(page, type)).at(-1);
  await expect.poll(() => latest("bida-status")).toMatchObject({ state: "online", syncing: false });
  await expect.poll(() => latest("bida-unread")).toEqual({ count: 3 });

  await chatRow(page, "bob").click();
  await expect.poll(() => latest("bida-unread")).toEqual({ count: 2 });
  expect(await inbox.getAttribute("chat")).toBe("user:bob");
  await say(page, "Hi");
  await expect.poll(() => stored(server)).toHaveLength(2);
  const { id } = (await stored(server))[1];
  await expect.poll(() => heard(page, "bida-send")).toEqual([{ chat: "user:bob", id }]);

  await inbox.evaluate((element) => element.setAttribute("chat", "user:carol"));
  await expect.poll(() => latest("bida-unread")).toEqual({ count: 0 });
  await button(page, "Back to chats").click();
  const visits = () =>
    page.evaluate(() =>
      (window as any).heard
        .filter(({ type }: any) => type === "bida-open" || type === "bida-close")
        .map(({ type, detail }: any) => `${type} ${detail.chat}`),
    );
  await expect
    .poll(visits)
    .toEqual(["bida-open user:bob", "bida-close user:bob", "bida-open user:carol", "bida-close user:carol"]);
  expect(await inbox.getAttribute("chat")).toBeNull();

  await server.kill();
  await expect.poll(() => latest("bida-status")).toMatchObject({ reason: { code: expect.any(String) } });
});

test("a badge counts one chat, or else all that are not muted", async () => {
  const server = await serveChat();
  await tell(server, "bob", ME, "one");
  await tell(server, "carol", ME, "one", "two");
  const { page } = await embed(server, tag(server, "unread") + tag(server, "unread", 'chat="user:carol"'));
  await expectAll(page.locator(".badge"), ["3", "2"]);
  await server.call(ME, "mute", { chat: "user:carol", on: true });
  await expectAll(page.locator(".badge"), ["1", "2"]);
  await server.call(ME, "read", { chat: "user:carol", seq: 2 });
  await expectAll(page.locator(".badge"), ["1"]);
});
