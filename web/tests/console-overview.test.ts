import { expect, test } from "vitest";
import { fact, useConsoleStage } from "./console";
import { expectAll } from "./school";
import { expectAccessible } from "./stage";

const { serve, openConsole } = useConsoleStage();

test("the overview follows connections, messages and latency, through a restart of the server", async () => {
  const server = await serve();
  const page = await openConsole(server);
  const chart = (title: string) => page.locator(".chart").filter({ hasText: title });
  await expectAll(fact(page, "WebSockets"), ["0"]);
  await expectAll(page.locator("tbody .tag"), [expect.stringMatching(/Healthy|Needs attention/)]);
  await chart("Webhook backlog").getByText("This server sends no webhooks.").waitFor();

  const [alice] = await Promise.all([server.connect("alice"), server.connect("bob")]);
  const isCharted = async () => {
    await alice.request("send", { chat: "user:bob", text: "Hi" });
    const figures = fact(page, "Stored").or(fact(page, "Median"));
    return (await figures.allTextContents()).map((text) => parseFloat(text) > 0);
  };
  await expect.poll(isCharted).toEqual([true, true, true]);
  await expectAll(fact(page, "WebSockets"), ["2"]);
  expect(await fact(page, "Free").textContent()).toMatch(/\d [MGT]B$/);
  await expectAccessible(page);

  await server.kill();
  await page.getByText("The server is not answering").waitFor();
  await server.restart();
  await page.getByText("The server is not answering").waitFor({ state: "detached" });
  await expectAll(fact(page, "WebSockets"), ["0"]);
  await expectAll(fact(page, "Stored"), ["0"]);
});
