// The pieces of streamed replies, and the notices of changed profiles, pass between nodes.
import { expect, test } from "vitest";
import { follow, ownServices, pluck, range, sharedServices, shownText, waitFor, waitForText } from "./support/index.js";
import type { Server } from "./support/index.js";

const services = sharedServices();
const PATIENT = ["--stream-timeout", "10m"];
const chat = "group:class";
const stream = { chat, seq: 1 };

async function openStream(node: Server): Promise<void> {
  await node.admin("group.create", { group: "class", members: ["bot", "mei", "omar"] });
  await node.call("bot", "send", { chat, streaming: true });
}
const write = (node: Server, text: string) => node.call("bot", "stream", { ...stream, text });
const follower = async (node: Server, user = "mei") => follow(await node.connect(user), stream);

test("pieces that come over HTTP to each node in turn reach the followers on both, each byte once", async () => {
  const { a, nodes, sql } = await services.cluster({ args: PATIENT });
  await openStream(a);
  const devices = await Promise.all(nodes.map((node) => follower(node)));
  let text = "";
  for (const n of range(1, 100)) await write(nodes[n % 2], (text += `word${n} `));
  for (const device of devices) {
    await waitForText(device, stream, text);
    expect(pluck(device.ofType("stream"), "text").join("")).toBe(text);
  }

  const tables = await sql("SELECT tablename FROM pg_tables WHERE schemaname = 'bida'");
  const dump = () =>
    sql(
      tables
        .split("\n")
        .map((table) => `SELECT r::text FROM bida.${table} r`)
        .join(" UNION ALL "),
    );
  const holdsText = async () => new RegExp(`word50|${Buffer.from("word50").toString("hex")}`).test(await dump());
  expect(await holdsText()).toBe(false);
  await a.call("bot", "edit", { ...stream, text });
  expect(await holdsText()).toBe(true);
});

test("a late follower on another node gets the text so far while the writer pauses, and an older piece there takes none back", async () => {
  const { a, b } = await services.cluster({ args: PATIENT });
  await openStream(a);
  await write(a, "The answer");
  await write(b, "The");
  const device = await follower(b);
  await waitForText(device, stream, "The answer");
  await write(b, "The ans");
  await write(a, "The answer is 42.");
  await waitForText(device, stream, "The answer is 42.");
  expect(pluck(device.ofType("stream"), "text").join("")).toBe("The answer is 42.");
});

test("a follower on a node that has never seen the stream gets its text while the writer pauses", async () => {
  const { a, b } = await services.cluster({ args: PATIENT });
  await openStream(a);
  await write(a, "The answer");
  const device = await follower(b);
  await waitForText(device, stream, "The answer");
  await a.admin("group.remove", { chat, members: ["mei"] });
  await device.waitForFrame("members");
  const witness = await follower(b, "omar");
  await write(a, "The answer is private.");
  await waitForText(witness, stream, "The answer is private.");
  await device.request("unread");
  expect(shownText(device, stream)).toBe("The answer");
});

test("when the writer's node is killed, the writer goes on through another, and a stream that it leaves is interrupted", async () => {
  const { a, b } = await services.cluster({ args: ["--stream-timeout", "3s"] });
  const device = await b.connect("mei");
  await openStream(a);
  await write(a, "The");
  await a.call("bot", "send", { chat, streaming: true });
  await follow(device, stream);
  await a.kill();
  await waitFor(async () => (await write(b, "The answer"), device.ofType("updated")[0]));
  await waitForText(device, stream, "The answer");
  await b.call("bot", "edit", { ...stream, text: "The answer is 42." });
  await device.waitForFrame("edited", { seq: 1, rev: 0 });
  expect(device.ofType("updated")).toMatchObject([{ seq: 2, set: { interrupted: true } }]);
});

test("while NATS is away pieces stay on their node, and when it is back the others catch up on streams and profiles", async () => {
  const own = await ownServices();
  const { a, b } = await own.cluster({ args: PATIENT });
  await openStream(a);
  const [near, far] = [await follower(a), await follower(b)];
  await far.request("profiles", { users: ["bot"] });
  await write(a, "The");
  await waitForText(far, stream, "The");

  await own.nats.kill();
  await write(a, "The answer");
  await a.admin("profile.set", { as: "bot", name: "Tutor" });
  await waitForText(near, stream, "The answer");
  expect(shownText(far, stream)).toBe("The");

  await own.nats.resume();
  expect((await far.waitForFrame("profiles")).users ?? ["bot"]).toEqual(["bot"]);
  expect((await far.request("profiles", { users: ["bot"] })).profiles).toEqual([{ user: "bot", name: "Tutor" }]);
  // The writer has nothing new, so it repeats its last piece.
  await waitFor(async () => (await write(a, "The answer"), shownText(far, stream) === "The answer"));
});

test("without NATS a live stream is not interrupted and a dead one is, and the closing edit reaches the other node", async () => {
  const own = await ownServices();
  const { a, b } = await own.cluster({ args: ["--stream-timeout", "3s"] });
  await own.nats.kill();
  await openStream(a);
  await b.call("bot", "send", { chat, streaming: true });
  const device = await follower(b);
  const messages = async () => (await b.call("mei", "history", { chat })).messages;
  await waitFor(async () => (await write(a, "The"), (await messages())[1].interrupted));
  expect((await messages())[0]).toMatchObject({ streaming: true });
  await a.call("bot", "edit", { ...stream, text: "The answer" });
  expect(await device.waitForFrame("edited")).toMatchObject({ rev: 0, text: "The answer" });
  expect(device.ofType("updated")).toMatchObject([{ seq: 2 }]);
});

test("a profile that is changed or erased through one node is outdated on both, whatever the user's id", async () => {
  const { a, b, nodes } = await services.cluster();
  const user = "a.b *>";
  await a.admin("group.create", { group: "class", members: ["mei", user] });
  const devices = await Promise.all(nodes.map((node) => node.connect("mei")));
  const changes: [() => Promise<unknown>, string | undefined][] = [
    [() => a.admin("profile.set", { as: user, name: "First" }), "First"],
    [() => b.admin("profile.set", { as: user, name: "Second" }), "Second"],
    [() => a.admin("user.delete", { user }), undefined],
  ];
  for (const device of devices) await device.request("profiles", { users: [user] });
  for (const [index, [change, name]] of changes.entries()) {
    await change();
    for (const device of devices) {
      expect(await device.until(() => device.ofType("profiles")[index])).toEqual({ type: "profiles", users: [user] });
      expect((await device.request("profiles", { users: [user] })).profiles[0]?.name).toBe(name);
    }
  }
});
