import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runBida } from "../harness/index.js";
import { asAdmin, expectSameViews, folderWith, succeeds, wholeHistory } from "./archive.js";
import { EXIT, startScene, testDir, texts } from "./support.js";

/** A time on 2 January 2024, or `days` later. */
const ts = (second: number, days = 0) => `${1704196800 + days * 86_400 + second}.000200`;
const said = (second: number, user: string | undefined, text: string, fields: object = {}) => ({
  type: "message",
  ts: ts(second),
  user,
  text,
  ...fields,
});

const WORKSPACE: Record<string, unknown> = {
  "users.json": [
    {
      id: "U1",
      name: "alice",
      profile: { display_name: "Alice", email: "a@example.com", image_72: "https://example.com/a.png" },
    },
    { id: "U2", name: "bob", deleted: true, profile: { display_name: "", real_name: "Bob Ross" } },
    { id: "U3", name: "carol", profile: {} },
  ],
  "channels.json": [
    {
      id: "C1",
      name: "general",
      creator: "U1",
      members: ["U1", "U2"],
      topic: { value: "Q&amp;A" },
      pins: [{ id: ts(2), type: "C" }],
    },
    { id: "C2", name: "café", creator: "U9", members: ["U1"], is_archived: true },
  ],
  "groups.json": [{ id: "G1", name: "secret", members: ["U3"] }],
  "mpims.json": [{ id: "G2", name: "mpdm-alice--bob--carol-1", members: ["U1", "U2", "U3"] }],
  "dms.json": [
    { id: "D1", members: ["U2", "U1"] },
    { id: "D2", members: ["U3", "U3"] },
  ],
  "integration_logs.json": [],
  "general/canvas_in_the_conversation.json": [{ id: "F0" }],
  "general/2024-01-02.json": [
    said(
      2,
      "U1",
      "<@U2> see <#C2|old-name>, <https://a.example/?x=1&amp;y=2|this> and <mailto:a@b.c|a@b.c> <!here> &lt;b&gt; &amp;amp; :tada: `:tada:` 1:100:2",
      {
        thread_ts: ts(2),
        reactions: [
          { name: "+1::skin-tone-3", users: ["U2"] },
          { name: "rocket", users: ["U2", "U1"] },
          { name: "our-own", users: ["U1"] },
        ],
        attachments: [{ from_url: "https://a.example", text: "a preview that is cut \ud83d" }],
      },
    ),
    said(1, "U2", "<@U2> has joined the channel", { subtype: "channel_join" }),
    said(0, "U2", "a late reply", { ts: ts(0, 5), thread_ts: ts(2) }),
    said(3, undefined, "", {
      subtype: "bot_message",
      bot_id: "B1",
      username: "CI",
      attachments: [{ title: "Build failed", fields: [{ title: "Branch", value: "main" }] }],
    }),
    said(4, "U1", "fixed a typo", { edited: { user: "U1", ts: ts(50) } }),
    said(5, "U1", "the plan", {
      files: [
        { name: "plan.pdf", url_private: "https://files.example/plan.pdf?t=xoxe-123" },
        { mode: "hidden_by_limit" },
      ],
    }),
    said(6, "USLACKBOT", "This message was deleted.", { subtype: "tombstone" }),
    said(7, "U2", "deleted the next day"),
    said(8, "U2", "edited the next day"),
    said(9, "U2", ""),
  ],
  "general/2024-01-03.json": [
    { type: "message", subtype: "message_deleted", ts: ts(1, 1), original_ts: ts(7) },
    { type: "message", subtype: "message_changed", ts: ts(2, 1), original_ts: ts(8), text: "as it is now" },
    said(0, "U1", "the next day", { ts: ts(3, 1) }),
  ],
  "cafe\u0301/2024-01-02.json": [said(1, "U1", "bonjour")],
  "secret/2024-01-02.json": [said(1, "U3", "hush")],
  "mpdm-alice--bob--carol-1/2024-01-02.json": [said(1, "U3", "the three of us")],
  "D1/2024-01-02.json": [said(1, "U2", "hi"), said(2, undefined, "a poll", { bot_id: "B1", username: "CI" })],
};

function unpacked(changes: Record<string, string> = {}): string {
  const files = Object.entries(WORKSPACE).map(([name, content]) => [name, JSON.stringify(content, null, 4)]);
  return folderWith(
    Object.fromEntries([...files, ...Object.entries(changes)].map(([name, text]) => [`Acme export/${name}`, text])),
  );
}

function zipped(folder: string): string {
  const path = join(testDir(), "Acme Slack export.zip");
  execFileSync("cmake", ["-E", "tar", "cf", path, "--format=zip", "Acme export"], {
    cwd: folder,
    env: { ...process.env, LC_ALL: "C.UTF-8" },
  });
  return path;
}

test("a Slack export becomes users, groups and direct chats, the same from its zip file as unpacked", async () => {
  const [{ server }, { server: other }] = await Promise.all([startScene(), startScene()]);
  const folder = unpacked();
  const { stderr } = await succeeds(asAdmin(server, ["import", zipped(folder), "--slack-ids", "name"]));
  expect(stderr).toContain("general/2024-01-02.json, entry 10: this is the first of 1 message with nothing to show");

  const general = await wholeHistory(server, "group:general", "bob");
  expect(general).toMatchObject([
    { from: "bob", text: "@Bob Ross has joined the channel", system: true, id: ts(1), at: 1704196801000 },
    {
      text: "@Bob Ross see #café, this (https://a.example/?x=1&y=2) and a@b.c @here <b> &amp; 🎉 `:tada:` 1:100:2",
      mentions: ["bob"],
      reactions: { "👍🏼": ["bob"], "🚀": ["bob", "alice"], ":our-own:": ["alice"] },
    },
    { from: "B1", text: "Build failed\nBranch: main" },
    { text: "fixed a typo", rev: 1 },
    { text: "the plan\nplan.pdf: https://files.example/plan.pdf\n[a file that is not in Slack's export]" },
    { recalled: true },
    { recalled: true },
    { text: "as it is now", rev: 1 },
    { text: "the next day" },
    { text: "a late reply", replyTo: 2 },
  ]);
  expect((await server.admin("groups")).groups).toMatchObject([
    { chat: "group:G2", name: "Alice, Bob Ross, carol", history: "joined", memberCount: 3, lastSeq: 1 },
    { chat: "group:café", writers: "none", memberCount: 1, lastSeq: 1 },
    { chat: "group:general", owner: "alice", history: "all", data: { topic: "Q&A" }, pins: [2], memberCount: 2 },
    { chat: "group:secret", memberCount: 1, lastSeq: 1 },
  ]);
  expect(await wholeHistory(server, "user:bob", "alice")).toMatchObject([
    { from: "bob" },
    { text: "CI: a poll", system: true },
  ]);
  expect((await server.call("bob", "profiles", { users: ["alice", "B1"] })).profiles).toEqual([
    { user: "alice", name: "Alice", avatar: "https://example.com/a.png" },
    { user: "B1", name: "CI" },
  ]);

  await succeeds(asAdmin(other, ["import", join(folder, "Acme export"), "--slack-ids", "name"]));
  await expectSameViews(server, other, ["alice", "bob", "carol"]);
});

test("users and channels keep their Slack ids by default, and a later export adds to an earlier one", async () => {
  const { server } = await startScene();
  await succeeds(asAdmin(server, ["import", unpacked()]));
  const later = unpacked({
    "secret/2024-01-09.json": JSON.stringify([said(0, "U3", "later", { ts: ts(0, 7), pinned_to: ["G1"] })]),
  });
  expect((await succeeds(asAdmin(server, ["import", later]))).stdout).toMatch(/^Imported 1 message /);
  expect(texts(await wholeHistory(server, "group:G1", "U3"))).toEqual(["hush", "later"]);
  expect((await server.call("U3", "chats", { chat: "group:G1" })).chats[0].pins).toEqual([2]);
});

test("what is wrong with a Slack export is named by its file and entry", async () => {
  const dryRun = (path: string) => runBida(["import", path, "--dry-run"]);
  const { code, stderr } = await dryRun(
    unpacked({
      "secret/2024-01-03.json": "[{",
      "secret/2024-01-04.json": '[{"text":"x"}]',
      "unlisted/2024-01-02.json": "[]",
    }),
  );
  expect(code).toBe(EXIT.refused);
  expect(stderr).toMatch(
    /secret\/2024-01-03.json: not JSON[^]*2024-01-04.json, entry 1: this message has no `ts`[^]*unlisted: none of/,
  );

  expect((await dryRun(testDir())).stderr).toContain("is no Slack export");
  const zip = zipped(unpacked());
  writeFileSync(zip, readFileSync(zip).subarray(0, 500));
  expect((await dryRun(zip)).stderr).toContain("the zip file is cut off or damaged");
});

test("bots and shared messages keep their words and their authors, and what is left out is named", async () => {
  const { server } = await startScene();
  const blocks = [{ type: "section", text: { type: "mrkdwn", text: 'Deployed "a], {b" \\' } }];
  const folder = unpacked({
    "secret/2024-01-03.json": JSON.stringify([
      said(10, undefined, "This content can't be displayed.", { bot_id: "B1", blocks }),
      said(11, undefined, "News", { username: "alice", blocks }),
      said(12, "U3", "look", { attachments: [{ is_share: true, author_name: "Bob Ross", text: "I quit" }] }),
      { type: "message", subtype: "message_changed", ts: ts(13), original_ts: ts(-99), text: "of an older one" },
    ]),
    "FC:F123:Notes/2024-01-02.json": JSON.stringify([said(1, "U1", "a comment")]),
  });
  const { stderr } = await succeeds(asAdmin(server, ["import", folder, "--slack-ids", "name"]));
  expect(stderr).toContain("FC:F123:Notes: these comments on a canvas or a list are left out");
  expect(stderr).toContain("entry 4: this is the first of 1 change to messages that the export lacks");
  expect((await wholeHistory(server, "group:secret")).slice(1)).toMatchObject([
    { from: "B1", text: blocks[0]!.text.text },
    { from: "bot:alice", text: `News\n${blocks[0]!.text.text}` },
    { from: "carol", text: "look\nShared from Bob Ross:\nI quit" },
  ]);
});

test("an entry with millions of values is refused without being parsed", async () => {
  const folder = folderWith({ "users.json": `[[${"0,".repeat(4_000_000)}0]]` });
  expect(await runBida(["import", folder, "--dry-run"])).toMatchObject({
    code: EXIT.refused,
    stderr: expect.stringContaining("users.json, entry 1: larger than 250000 values"),
  });
});
