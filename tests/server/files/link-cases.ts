// Links, which stand in for a token where a browser cannot send one.
import { expect, test } from "vitest";
import { TEST_SECRET, waitFor } from "../support/index.js";
import type { FileScene, Home } from "./homes.js";
import { refusal } from "./transfers.js";

const MINUTE_MS = 60_000;

export function linkCases(scene: FileScene, home: Home): void {
  test("a link gives the file without a token, lasts 10 to 15 minutes, and stays the same for a while", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const file = await alice.uploadAndSend(bob.chat, "linked");
    const startMs = Date.now();
    const links = [];
    for (let count = 0; count < 3; count++) links.push(await bob.must("file.link", { file }));
    // Two neighbours may lie on either side of the moment at which the link changes.
    expect(new Set(links.map(({ url }) => url)).size).toBeLessThan(3);
    const { url, expiresAt } = links[0];
    expect(url).toMatch(/^\/v1\/files\//);
    expect(expiresAt).toBeGreaterThanOrEqual(startMs + 10 * MINUTE_MS);
    expect(expiresAt).toBeLessThanOrEqual(Date.now() + 15 * MINUTE_MS);
    for (const node of scene.nodes) expect(await node.http(url)).toMatchObject({ status: 200, text: "linked" });
  });

  test("a link is good for any user id", async () => {
    const [alice] = scene.users("名前 &=?#/+%.");
    const { url } = await alice.must("file.link", { file: await alice.files.upload("hers") });
    expect(await (await fetch(scene.server.httpUrl + url)).text()).toBe("hers");
  });

  test("a link in which any character is changed gives nothing", async () => {
    const [alice] = scene.users("alice");
    const [file, other] = [await alice.files.upload("one"), await alice.files.upload("other")];
    const { url } = await alice.must("file.link", { file });
    for (const altered of [url.replace(file, other), url.slice(0, -1), `${url}A`]) {
      expect(await scene.server.http(altered), altered).toMatchObject(refusal(403, "forbidden"));
    }
    for (let at = url.indexOf("?") + 1; at < url.length; at++) {
      const altered = url.slice(0, at) + (url[at] === "1" ? "9" : "1") + url.slice(at + 1);
      // With a parameter's name changed, it may be no link at all.
      expect([401, 403], altered).toContain((await scene.server.http(altered)).status);
    }
  });

  test("a link is no token, and cannot change an upload", async () => {
    const [alice] = scene.users("alice");
    const file = await alice.files.upload("kept");
    const { url } = await alice.must("file.link", { file });
    expect((await alice.files.tus(url, { method: "DELETE", token: undefined })).status).toBe(401);
    for (const token of new URL(url, "http://host").searchParams.values()) {
      expect((await scene.server.post(token, "unread")).status).toBe(401);
    }
    expect(await alice.files.offset(file)).toBe(4);
  });

  test("a link expires when it said, within --link-lifetime", async () => {
    const own = await home.ownScene({ flags: { "--link-lifetime": "2s" } });
    const [alice] = own.users("alice");
    const file = await alice.files.upload("brief");
    const { url, expiresAt } = await alice.must("file.link", { file });
    expect(expiresAt).toBeLessThanOrEqual(Date.now() + 2000);
    const refused = await waitFor(async () => {
      const askedMs = Date.now();
      const answer = await own.server.http(url);
      if (answer.status === 200) expect(askedMs).toBeLessThanOrEqual(expiresAt);
      return answer.status !== 200 && answer;
    });
    expect(Date.now()).toBeGreaterThanOrEqual(expiresAt);
    expect(refused).toMatchObject(refusal(403, "forbidden"));
  });

  test("a link outlives a change of the secret for as long as --previous-secret has the old one", async () => {
    const own = await home.ownScene();
    const [alice] = own.users("alice");
    const file = await alice.files.upload("signed");
    const { url: old } = await alice.must("file.link", { file });
    const secret = "the server's new secret, of 32 bytes or more";
    await own.restartWith({ "--secret": secret, "--previous-secret": TEST_SECRET });
    expect((await own.server.http(old)).status).toBe(200);
    const { url: fresh } = await alice.must("file.link", { file });
    await own.restartWith({ "--secret": secret });
    expect(await own.server.http(old)).toMatchObject(refusal(403, "forbidden"));
    expect((await own.server.http(fresh)).status).toBe(200);
  });
}
