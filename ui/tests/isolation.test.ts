import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { Server } from "bida-tests/harness";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { ME, serveChat, storedTexts, tell } from "./host";
import { button, chatRow, composer, expectTexts, importKit, say, styleOf, tag, useStage } from "./stage";

const AXE_SOURCE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const LONG_NAME = "Wolfeschlegelsteinhausenbergerdorff".repeat(2);

const embed = useStage();

/** A server whose group has the content that is hardest to fit. */
async function serveCrowdedChat(): Promise<Server> {
  const server = await serveChat(["--user-groups"]);
  const chat = "group:~team";
  await tell(server, "bob", ME, "Hello");
  await server.call(ME, "group.create", { group: "~team", name: `Team ${LONG_NAME}`, members: [ME, LONG_NAME] });
  await server.call(LONG_NAME, "send", { chat, text: `https://shop.example/${"x".repeat(80)}`, data: { LONG_NAME } });
  await server.call(ME, "send", { chat, text: `\`\`\`\n${"code ".repeat(30)}\n\`\`\``, replyTo: 1 });
  await server.call(LONG_NAME, "react", { chat, seq: 2, emoji: "🎉", on: true });
  return server;
}

/** Takes a narrow inbox on a crowded chat through its screens and dialogs, and calls `check` at each. */
async function tour(page: Page, check: (screen: string) => Promise<void>): Promise<void> {
  const checkDialog = async (name: string) => {
    await page.getByRole("dialog").waitFor();
    await check(name);
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
  };
  await chatRow(page, "bob").waitFor();
  await check("the chat list");
  await button(page, "New group").click();
  await checkDialog("a new group");

  await chatRow(page, `Team ${LONG_NAME}`).click();
  await button(page, "Attached data").click();
  await page.locator(".data pre").waitFor();
  await page.locator(".reaction").waitFor();
  await check("a conversation");
  await button(page, "Chat details").click();
  await button(page, `Remove ${LONG_NAME}`).waitFor();
  await checkDialog("the chat's details");

  const first = page.locator(".message-row").first();
  await first.focus();
  await button(first, "Message actions").click();
  await page.getByRole("dialog").waitFor();
  await check("a message's menu");
  await button(page.getByRole("dialog"), "Reply").click();
  await composer(page).fill(LONG_NAME);
  await check("a reply");
}

test("the host's styles, history, title, globals and prototypes are as they were", async () => {
  const server = await serveChat();
  await tell(server, "bob", ME, "Hello");
  // The host's elements have the class names and tags that the kit's own styles use.
  const body = `<p class="badge message row" id="probe"><button class="button">Buy</button></p>${tag(server, "inbox")}`;
  const { page } = await embed(server, body, { script: "" });
  const observe = () =>
    page.evaluate(() => {
      const outside = [...document.querySelectorAll("*")].filter((element) => element.localName !== "bida-inbox");
      const styled = [...document.querySelectorAll("#probe, #probe *")].map((element) => getComputedStyle(element));
      const prototypes = [Object, Array, Promise, Node, Element, EventTarget].map(({ prototype }) => prototype);
      return {
        elements: outside.map((element) => (element.cloneNode() as Element).outerHTML),
        styles: styled.map((style) => [...style].map((name) => `${name}: ${style.getPropertyValue(name)}`)),
        sheets: [document.styleSheets.length, document.adoptedStyleSheets.length, document.fonts.size],
        history: [history.length, history.state, history.scrollRestoration, location.href],
        title: document.title,
        cookie: document.cookie,
        names: [window, document, ...prototypes].map((owner) => Reflect.ownKeys(owner).map(String)),
      };
    });
  // Playwright adds its own globals when it first uses a locator.
  await button(page, "Buy").hover();
  await page.mouse.move(0, 0);
  const before = await observe();

  await page.evaluate(`import("${server.httpUrl}/bida-ui.js").then(() => {
    document.querySelector("bida-inbox").token = tokenOf(${ME});
  })`);
  await chatRow(page, "bob").click();
  await say(page, "Hi");
  await tell(server, "carol", ME, "Unread");
  await chatRow(page, "carol").waitFor();
  await button(page, "Chat details").click();
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(await observe()).toEqual(before);
});

test("loading, new messages and a chat that the host opens take neither its focus nor its scroll position", async () => {
  const server = await serveChat();
  await tell(server, "bob", ME, "Hello");
  await tell(server, "carol", ME, ...Array.from({ length: 30 }, (_, index) => `unread ${index}`));
  const elements = tag(server, "inbox") + tag(server, "conversation", 'chat="user:bob"');
  const body = `<input id="own"><div style="height: 2000px"></div>${elements}`;
  const script = `${importKit(server)}
    document.querySelector("#own").focus();
    document.querySelector("bida-inbox").token = tokenOf(${ME});`;
  const { page } = await embed(server, body, { script });
  const inbox = page.locator("bida-inbox");
  const place = () => page.evaluate(() => [document.activeElement!.id, scrollY]);

  await tell(server, "bob", ME, "Again");
  await expectTexts(page, ["Hello", "Again"]);
  await inbox.evaluate((element: any) => (element.chat = "user:carol"));
  await inbox.getByText("New messages").waitFor();
  expect(await place()).toEqual(["own", 0]);

  // Nor does the host take it by returning to a chat that the user once chose.
  await chatRow(inbox, "bob").click();
  await inbox.locator("textarea:focus").waitFor();
  await page.locator("#own").click();
  const before = await place();
  for (const user of ["carol", "bob"]) {
    await inbox.evaluate((element: any, chat) => (element.chat = chat), `user:${user}`);
    await inbox.getByRole("heading", { name: user }).waitFor();
  }
  await expectTexts(inbox, ["Hello", "Again"]);
  expect(await place()).toEqual(before);
});

test("a host's sweeping CSS changes nothing inside the kit", async () => {
  const server = await serveChat();
  await tell(server, "bob", ME, "Hello `code`");
  await tell(server, ME, "bob", "Hi");
  await server.call(ME, "read", { chat: "user:bob", seq: 2 });
  const { page } = await embed(server, tag(server, "inbox", 'chat="user:bob" style="width: 900px"'));
  await expectTexts(page, ["Hello code", "Hi"]);
  const sweeping = `
    html { font-size: 62.5%; --text: red; --surface: red; --accent: red; --radius: 40px; --line: red; --hue: 0; }
    * {
      box-sizing: content-box; margin: 0; color: lime !important; font: italic bold 30px/3 serif !important;
      letter-spacing: 4px; word-spacing: 9px; text-align: right; text-indent: 40px; text-transform: uppercase;
      text-shadow: 1px 1px red; white-space: pre; word-break: break-all; list-style: square; cursor: wait;
    }
    div, p, li, span, button, textarea, svg, .row, .badge { display: none !important; }`;

  // Both looks are taken in one task, so that nothing else can change between them.
  const [before, after] = await page.locator(".kit").evaluate((kit, css) => {
    const looks = () => {
      const origin = kit.getBoundingClientRect();
      const shown = [...kit.querySelectorAll("*")].filter((element) => element.getClientRects().length > 0);
      return shown.map((element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        const { font, color, backgroundColor, textTransform, textShadow, cursor } = getComputedStyle(element);
        const box = [x - origin.x, y - origin.y, width, height].map(Math.round);
        return [element.classList.value, box, font, color, backgroundColor, textTransform, textShadow, cursor].join();
      });
    };
    const plain = looks();
    document.head.append(Object.assign(document.createElement("style"), { textContent: css }));
    return [plain, looks()];
  }, sweeping);
  expect(await styleOf(page.locator("bida-inbox"), "text-transform")).toBe("uppercase");
  expect(after).toEqual(before);
});

test("the kit works under a strict Content-Security-Policy that requires Trusted Types", async () => {
  const server = await serveCrowdedChat();
  const policy = [
    "default-src 'none'",
    "img-src 'self'", // For the host's icon.
    `script-src 'self' ${server.httpUrl}/bida-ui.js`,
    `connect-src 'self' ${server.wsUrl}`,
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ];
  const { page } = await embed(server, tag(server, "inbox") + tag(server, "unread"), {
    headers: { "content-security-policy": policy.join("; ") },
    profile: { viewport: { width: 400, height: 720 } },
  });
  await tour(page, async () => {});
  await button(page, "Back to chats").click();
  await chatRow(page, "bob").click();
  await say(page, "Hi");
  await expect.poll(() => storedTexts(server)).toEqual(["Hello", "Hi"]);
  expect((await page.locator("bida-inbox").boundingBox())!.height).toBe(600);

  // The one violation is the test's own, which shows that the policy is in force and that this would see another.
  const violations = await page.evaluate(() => {
    document.body.setAttribute("style", "color: red");
    return new Promise((resolve) => {
      const report = (reports: Report[]) => resolve(reports.map(({ body }: any) => body.effectiveDirective));
      new ReportingObserver(report, { types: ["csp-violation"], buffered: true }).observe();
    });
  });
  expect(violations).toEqual(["style-src-attr"]);
});

test("files need no more than the documented policy", async () => {
  const server = await serveChat();
  const policy = [
    "default-src 'none'",
    `script-src 'self' ${server.httpUrl}`,
    `connect-src 'self' ${server.wsUrl} ${server.httpUrl}`,
    `img-src 'self' blob: ${server.httpUrl}`,
    `media-src blob: ${server.httpUrl}`,
    "require-trusted-types-for 'script'",
  ];
  const { page } = await embed(server, tag(server, "conversation", 'chat="user:bob" lang="zh"'), {
    headers: { "content-security-policy": policy.join("; ") },
  });
  const paths = ["photo.jpg", "clip.webm"].map((name) => new URL(`../../web/tests/media/${name}`, import.meta.url));
  await page.locator("input[type=file]").setInputFiles(paths.map((path) => fileURLToPath(path)));
  await button(page, "发送").click();
  await page.locator(".status.sent").waitFor();
  const violations = async () => (await page.consoleMessages()).filter((line) => /Security.Policy/.test(line.text()));
  expect(await violations()).toEqual([]);

  await page.reload();
  await expect.poll(() => page.locator(".files img.loaded").count()).toBe(2);
  await button(page, "播放 clip.webm").click();
  await expect.poll(() => page.locator("video").evaluate((video: any) => video.currentTime)).toBeGreaterThan(0);
  await Promise.all([page.waitForEvent("download"), button(page, "下载 clip.webm").click()]);
  expect(await violations()).toEqual([]);
});

test("every screen fits a 320 px panel in a wide page", async () => {
  const server = await serveCrowdedChat();
  const { page } = await embed(server, `<aside style="width: 320px">${tag(server, "inbox")}</aside>`);
  const overflowing = () =>
    page.locator(".kit").evaluate((kit) =>
      [...kit.querySelectorAll("*")]
        .filter((element) => {
          // Code scrolls sideways, and a single line ends in an ellipsis. A dialog may be wider than the panel.
          if (element.parentElement!.closest("pre, .one-line, .visually-hidden")) return false;
          const frame = (element.closest("dialog") ?? kit).getBoundingClientRect();
          const { left, right, width } = element.getBoundingClientRect();
          const sticksOut = width > 0 && (left < frame.left - 1 || right > frame.right + 1);
          const scrolls = element.matches(".scroller, .chat-list, dialog") && element.scrollWidth > element.clientWidth;
          return sticksOut || scrolls;
        })
        .map((element) => (element.cloneNode() as Element).outerHTML),
    );
  await tour(page, async (screen) => expect(await overflowing(), screen).toEqual([]));
  await server.kill();
  await button(page, "Try now").waitFor();
  expect(await overflowing()).toEqual([]);
});

test.each(["light", "dark"])("axe finds nothing in a %s page with the kit in it", async (scheme) => {
  const server = await serveCrowdedChat();
  const inbox = tag(server, "inbox", 'style="width: 400px"');
  const body = `<style>html { color-scheme: ${scheme} }</style><main><h1>Shop</h1>${tag(server, "unread")}${inbox}</main>`;
  const { page } = await embed(server, body);
  await page.evaluate(AXE_SOURCE);
  const violations = () =>
    page.evaluate(async () => {
      const { violations } = await (window as any).axe.run({ resultTypes: ["violations"], preload: false });
      return violations.flatMap(({ id, nodes }: any) => nodes.map((n: any) => `${id}: ${n.html} ${n.failureSummary}`));
    });
  await tour(page, async (screen) => expect(await violations(), screen).toEqual([]));
});
