import { readFileSync } from "node:fs";
import { BROWSERS } from "bida-tests/harness";
import { describe, expect, test } from "vitest";
import { ME, serveChat, serveHost, storedTexts, tell } from "./host";
import { button, chatRow, expectStatus, expectTexts, say, useBrowser } from "./tabs";

const README = readFileSync(new URL("../../README.md", import.meta.url), "utf8");
const PAGE = /^```html\n(.*?)\n```$/ms.exec(README)![1]!;
const ADDRESS_IN_PAGE = "http://127.0.0.1:7420";

test("the README's page has at most ten lines", () => {
  expect(PAGE.split("\n").length).toBeLessThanOrEqual(10);
});

describe.each(Object.entries(BROWSERS))("%s", (_name, start) => {
  const newProfile = useBrowser(start);

  test("the README's page is a complete, themed chat on another site, and works while the server is down", async () => {
    const server = await serveChat();
    await tell(server, "bob", ME, "Hello");
    await server.admin("group.create", { group: "team", name: "Team", members: [ME, "carol"] });
    await server.call("carol", "send", { chat: "group:team", text: "Welcome" });
    const url = await serveHost(server, { "/": PAGE.replaceAll(ADDRESS_IN_PAGE, server.httpUrl) });
    const tab = await (await newProfile())(url);

    await expect.poll(() => tab.texts(".chat-link .badge")).toEqual(["1", "1"]);
    const accent = /--bida-accent: ([^;]+);/.exec(PAGE)![1];
    expect(accent).toBe("rebeccapurple");
    const fills = await tab.map(".badge, .button.primary", (element) => getComputedStyle(element).backgroundColor);
    expect(new Set(fills)).toEqual(new Set(["rgb(102, 51, 153)"]));

    await tab.click(chatRow("Team"));
    await expectTexts(tab, ["Welcome"]);
    await tab.sees({ css: ".chat-header .hint", name: "2 members" });
    await tab.click(chatRow("bob"));
    await expectTexts(tab, ["Hello"]);
    await say(tab, "Hi");
    await expectStatus(tab, "Hi", "Sent");

    await server.kill();
    await tab.sees(button("Try now"));
    await say(tab, "before the reload");
    await expectTexts(tab, ["Hello", "Hi", "before the reload"]);
    await tab.reload();
    await tab.click(chatRow("bob"));
    await say(tab, "after it");
    const all = ["Hello", "Hi", "before the reload", "after it"];
    await expectTexts(tab, all);

    await server.restart();
    await expectStatus(tab, "after it", "Sent");
    expect(await storedTexts(server)).toEqual(all);
    await tell(server, "bob", ME, "Got them");
    await expectTexts(tab, [...all, "Got them"]);
  });
});
