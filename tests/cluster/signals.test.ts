import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { bye, pluck, sharedServices, waitFor, type Connection } from "./support/index.js";

const services = sharedServices();

const presenceOf = (watcher: Connection, user: string) =>
  pluck(
    watcher.ofType("presence").filter((frame) => frame.user === user),
    "online",
  );
const waitForPresence = (watcher: Connection, user: string, online: boolean) =>
  watcher.until(() => presenceOf(watcher, user).at(-1) === online, { what: `${user} to be online: ${online}` });

/** A bare NATS client that records every message of every cluster. */
async function listenToNats(): Promise<{ text: string }> {
  const heard = { text: "" };
  const socket = connect(services.nats.port, "127.0.0.1").setEncoding("utf8");
  onTestFinished(() => void socket.destroy());
  socket.on("data", (text) => (heard.text += text));
  await once(socket, "connect");
  socket.write('CONNECT {"verbose":false}\r\nSUB bida.> 1\r\nPING\r\n');
  await waitFor(() => heard.text.includes("PONG"));
  return heard;
}

// Left to the nodes' own checks, these turns would take far longer than a test may.
test("a conversation across nodes goes on by notification, on connections that have only just opened", async () => {
  const { a, b } = await services.cluster();
  for (let turn = 0; turn < 60; turn++) {
    const [from, to] = turn % 2 === 0 ? [a, b] : [b, a];
    const bob = await to.connect("bob");
    await from.call("alice", "send", { chat: "user:bob", text: `turn ${turn}` });
    await bob.waitForFrame("message", { text: `turn ${turn}` });
    bob.close();
  }
});

test("typing crosses nodes, whatever the user ids, and NATS carries no content", async () => {
  const { a, b } = await services.cluster();
  const nats = await listenToNats();
  const users = ["a.b", "*", ">", "with space", "张三"];
  await a.admin("group.create", { group: "odd", members: ["alice", ...users] });
  const [alice, outsider] = await Promise.all([a.connect("alice"), b.connect("a")]);
  const devices = await Promise.all(users.map((user) => b.connect(user)));
  await alice.request("send", { chat: "group:odd", text: "private words" });
  for (const device of devices) await device.waitForFrame("message");

  await waitFor(() => (alice.send({ type: "typing", chat: "group:odd" }), devices.every((d) => d.ofType("typing")[0])));
  for (const device of devices) {
    expect(device.ofType("typing")[0]).toEqual({ type: "typing", chat: "group:odd", from: "alice", on: true });
  }
  await outsider.ping();
  expect(pluck(outsider.frames, "type")).toEqual(["welcome", "pong"]);
  const subject = `.holders.x${Buffer.from("a.b").toString("hex")} `;
  await waitFor(() => nats.text.includes(`${subject}1 28\r\n{"type":"wake","user":"a.b"}`));
  expect(nats.text).not.toContain("private words");
});

test("presence follows devices on either node, and a block through either", async () => {
  const { a, b } = await services.cluster();
  await a.admin("group.create", { group: "team", members: ["alice", "bob", "carol"] });
  const [alice, bobOnB] = await Promise.all([a.connect("alice"), b.connect("bob"), b.connect("stranger")]);
  alice.send({ type: "watch", users: ["bob", "carol", "stranger"] });
  await waitForPresence(alice, "bob", true);
  await waitForPresence(alice, "carol", false);

  // One device going leaves bob online. Carol's coming travels the same way, after it.
  const told = presenceOf(alice, "bob").length;
  const bobOnA = await a.connect("bob");
  bobOnB.close();
  await b.connect("carol");
  await waitForPresence(alice, "carol", true);
  expect(presenceOf(alice, "bob")).toHaveLength(told);
  bobOnA.close();
  await waitForPresence(alice, "bob", false);

  for (const [blocker, user] of [
    ["carol", "alice"],
    ["alice", "carol"],
  ]) {
    for (const on of [true, false]) {
      await b.call(blocker, "block", { user, on });
      await waitForPresence(alice, "carol", !on);
    }
  }
  expect(presenceOf(alice, "stranger")).toEqual([]);
});

test("a dead node's users go offline by themselves, and a live node's stay online", async () => {
  const database = await services.postgres.newDatabase();
  const [a, b, c] = await Promise.all([1, 2, 3].map(() => services.node(database)));
  await a.admin("group.create", { group: "team", members: ["alice", "bob", "carol"] });
  const [alice] = await Promise.all([a.connect("alice"), c.connect("carol")]);
  alice.send({ type: "watch", users: ["bob", "carol"] });
  await waitForPresence(alice, "carol", true);
  await b.connect("bob");
  await waitForPresence(alice, "bob", true);
  const told = presenceOf(alice, "carol").length;

  await b.kill();
  await waitForPresence(alice, "bob", false);
  expect(presenceOf(alice, "carol")).toHaveLength(told);
  await c.stop();
  await waitForPresence(alice, "carol", false);
});

test("a ban through one node ends the user's connections on the other", async () => {
  const { a, b } = await services.cluster();
  const bob = await b.connect("bob");
  const poll = b.post(b.token("admin", { admin: true }), "events", { as: "bob", waitMs: 20_000 });
  await b.call("bob", "unread");
  await a.admin("user.ban", { user: "bob", on: true });
  expect((await poll).json.code).toBe("forbidden");
  expect(await bob.closed()).toMatchObject(bye("banned", false));
  expect((await b.post(b.token("bob"), "unread")).status).toBe(401);
});
