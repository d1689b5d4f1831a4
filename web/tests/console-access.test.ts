import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { enterToken, goToSection, heading, link, SUPPORT, supportToken, useConsoleStage } from "./console";
import { CLASS, expectAll, MEI, openClass, write } from "./school";
import { button, expectAccessible, expectTexts } from "./stage";

const { serve, visit, signIn, openConsole } = useConsoleStage();

function storedIn(page: Page, storage: "localStorage" | "sessionStorage"): Promise<string> {
  return page.evaluate((name) => JSON.stringify({ ...window[name] }), storage);
}

test("only a support token opens the console, and it stays in its tab", async () => {
  const server = await openClass(await serve());
  await write(server, MEI, "Private");
  const page = await visit(server, `admin#/chat?chat=${CLASS}`);
  const answered: string[] = [];
  page.on("response", (answer) => answer.ok() && answer.url().includes("/v1/") && answered.push(answer.url()));
  await page.getByText("bida token NAME --support").waitFor();
  await expectAccessible(page);

  const demoToken = (await server.http("/v1/demo/token", { body: { user: SUPPORT } })).json.token;
  for (const [token, refusal] of [
    [demoToken, "That is a user’s token."],
    ["hunter2", "That is not a token."],
    [server.token(SUPPORT, { admin: true }), "That is an admin token"],
    [supportToken(server, { secret: "the secret of some other server, which is long" }), "another server"],
    [supportToken(server, { ttlSeconds: -100 }), "The token has expired."],
  ]) {
    await enterToken(page, token);
    await page.getByRole("alert").getByText(refusal).waitFor();
  }
  expect(answered).toEqual([]);
  expect(await storedIn(page, "sessionStorage")).toBe("{}");

  const token = supportToken(server);
  await enterToken(page, token);
  await expectTexts(page, ["Private"]);
  await page.reload();
  await expectTexts(page, ["Private"]);
  expect(page.url() + (await storedIn(page, "localStorage"))).not.toContain(token);
  await button(page, "Sign out").click();
  await heading(page, "Support console").waitFor();
  expect(await storedIn(page, "sessionStorage")).toBe("{}");
});

test("a user's token that is put in the console's storage reaches nothing", async () => {
  const server = await openClass(await serve());
  await write(server, MEI, "Private");
  const page = await visit(server, "admin#/reports");
  await page.evaluate((token) => sessionStorage.setItem("bida.support-token", token), server.token(MEI));
  await page.reload();
  for (const view of [
    "reports",
    "users",
    "groups",
    "audit",
    "user?user=1",
    `chat?chat=${CLASS}`,
    "trace?from=1&id=a",
  ]) {
    await page.goto(`${server.httpUrl}/admin#/nowhere`);
    await heading(page, "There is no such page").waitFor();
    await page.goto(`${server.httpUrl}/admin#/${view}`);
    await page.getByRole("alert").getByText("You are not allowed to do that").waitFor();
  }
});

test("an idle page returns to sign-in once its token has expired, and goes on from there with a new one", async () => {
  const server = await openClass(await serve());
  const page = await visit(server, "admin#/groups");
  await page.clock.install();
  await enterToken(page, supportToken(server));
  await link(page, "Class 4B ID class").waitFor();
  // The server's clock cannot be moved, so from here on it is shown the token as it will be in two hours.
  const headers = { authorization: `Bearer ${supportToken(server, { ttlSeconds: -3600 })}` };
  await page.route("**/v1/*", (route) => route.continue({ headers }));
  await page.clock.fastForward("02:00:00");
  await page.getByRole("alert").getByText("You have been signed out. The token has expired.").waitFor();
  expect(await storedIn(page, "sessionStorage")).toBe("{}");

  await page.unrouteAll();
  await enterToken(page, supportToken(server, { ttlSeconds: 86_400 }));
  await link(page, "Class 4B ID class").waitFor();
});

test("a write is repeated under its id after Retry-After, and a failed list can be loaded again", async () => {
  const server = await openClass(await serve());
  const page = await openConsole(server, `#/user?user=${MEI}`);
  const attempts: { id: string; atMs: number }[] = [];
  await page.route("**/v1/user.ban", (route) => {
    const status = [429, 503][attempts.length];
    attempts.push({ id: route.request().postDataJSON().id, atMs: performance.now() });
    return status
      ? route.fulfill({ status, headers: { "Retry-After": status === 429 ? "2" : "1" } })
      : route.continue();
  });
  await button(page, "Ban user").click();
  await button(page.getByRole("dialog"), "Ban").click();
  await button(page, "Lift ban").waitFor();
  expect(attempts.map(({ id }) => id)).toEqual(Array(3).fill(attempts[0]!.id));
  expect(attempts[1]!.atMs - attempts[0]!.atMs).toBeGreaterThan(1900);

  await server.stop();
  await goToSection(page, "Groups");
  await page.getByRole("alert").getByText("The server cannot be reached.").waitFor();
  await server.restart();
  await button(page, "Retry").click();
  await expectAll(page.locator(".entry .person"), ["Class 4B"]);
});

test("the demo's chat links to the console, and neither loads nor keeps any of it", async () => {
  const server = await serve();
  const page = await signIn(server, "alice", undefined, { serviceWorkers: "allow" });
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  const files = await page.evaluate(async () => {
    const kept = await (await caches.open((await caches.keys())[0]!)).keys();
    const loaded = performance.getEntriesByType("resource").map(({ name }) => name);
    return [...new Set([...loaded, ...kept.map(({ url }) => url)])].map((url) => new URL(url).pathname);
  });
  const code = files.filter((path) => /\.(js|css)$/.test(path));
  expect(code.length).toBeGreaterThan(1);
  for (const path of code) expect((await server.http(path)).text).not.toMatch(/bida\.support-token|\.evidence/);

  await link(page, "Support console").click();
  await page.getByLabel("Support token").waitFor();
  expect(await storedIn(page, "sessionStorage")).toBe("{}");
  await server.stop();
  await expect(page.reload()).rejects.toThrow(/ERR_/);
});
