import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXIT, startScene, tailed, testDir } from "./support.js";

test.each([["tail"], ["chat"], ["send", "user:bob", "unsent"]])(
  "bida %s deletes the state file of a deleted user, and ends with status 3",
  async (...command) => {
    const scene = await startScene();
    const state = join(testDir(), "state.db");
    const token = ["--token", scene.env("alice").BIDA_TOKEN];
    await scene.run("alice", ["send", "user:bob", "hello", "--state", state, ...token]);
    expect(existsSync(state)).toBe(true);
    await scene.server.admin("user.delete", { user: "alice" });

    const result = await scene.run("alice", [...command, "--state", state, ...token], "");
    expect(result).toMatchObject({ code: EXIT.unauthorized, stderr: expect.stringContaining("does not accept") });
    expect(result.stderr).not.toContain("outbox");
    expect([existsSync(state), existsSync(`${state}-wal`)]).toEqual([false, false]);
  },
);

test("a bida tail that is open ends when its user is deleted, and says why", async () => {
  const scene = await startScene();
  const state = join(testDir(), "state.db");
  const tail = scene.spawn("alice", ["tail", "--state", state]);
  await scene.say("bob", "user:alice", "hello");
  await tailed(tail, 1);
  await scene.server.admin("user.delete", { user: "alice" });
  const { code, stderr } = await tail.exited();
  expect(code).toBe(EXIT.unauthorized);
  expect(stderr).toMatch(/this user was deleted.*state file is deleted/);
  expect(existsSync(state)).toBe(false);
});
