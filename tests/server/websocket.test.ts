import { once } from "node:events";
import { expect, test } from "vitest";
import { KIB, numbered, pluck, range, sendFrames, sharedScene, START, waitFor } from "./support/index.js";
import { TcpClient } from "./support/tcp.js";

const scene = sharedScene();
const FINAL_TEXT = 0x81;
const CLOSE = 0x88;
const MASKED = 0x80;

/** A frame of under 64 KiB, with a mask of zeros. */
function frame(firstByte: number, payload: string | Buffer): Buffer {
  const bytes = Buffer.from(payload);
  const length = bytes.length < 126 ? [MASKED | bytes.length] : [MASKED | 126, bytes.length >> 8, bytes.length & 0xff];
  return Buffer.concat([Buffer.from([firstByte, ...length, 0, 0, 0, 0]), bytes]);
}

const closeFrame = (code: number) => String.fromCharCode(CLOSE, 2, code >> 8, code & 0xff);

test("a message may come in fragments that cut a character, with a ping between them", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const connection = await alice.connect();
  const bytes = Buffer.from(JSON.stringify({ type: "send", id: "k", chat: bob.chat, text: "你好" }));
  const cut = bytes.indexOf("好") + 1;
  connection.socket.send(bytes.subarray(0, cut), { binary: false, fin: false });
  connection.socket.ping("between");
  expect(String((await once(connection.socket, "pong"))[0])).toBe("between");
  connection.socket.send(bytes.subarray(cut), { binary: false });
  await connection.waitForFrame("message", { text: "你好" });
});

test("pings get their pongs in order, and no pong lands within a message that the socket takes in parts", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const text = "x".repeat(60 * KIB);
  await alice.sendAll(bob.chat, Array(150).fill(text));
  const device = await bob.connect({ after: START });
  const pongs: string[] = [];
  device.socket.on("pong", (payload) => pongs.push(String(payload)));
  device.socket.pause();
  for (const pos of range(1, 150)) {
    device.send({ type: "ack", pos: Math.max(0, pos - 7) });
    device.socket.ping(`${pos}`);
    await alice.head();
  }
  device.socket.resume();
  await waitFor(() => pongs.length === 150);
  expect(pongs).toEqual(range(1, 150).map(String));
  expect(new Set(pluck(device.ofType("message"), "text"))).toEqual(new Set([text]));
});

test("more messages in one packet than may be unanswered are all applied, in order", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const client = await TcpClient.upgraded(scene.server);
  const frames = [{ type: "hello", token: alice.token }, ...sendFrames(bob.chat, numbered(1, 600))];
  client.socket.write(Buffer.concat(frames.map((each) => frame(FINAL_TEXT, JSON.stringify(each)))));
  await client.waitForText('"seq":600');
  expect(pluck(await bob.inbox(), "text")).toEqual(numbered(1, 600));
});

test("a client's close is answered with its code, and what came before it is applied", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const [connection, recipient] = await Promise.all([alice.connect(), bob.connect()]);
  connection.send(sendFrames(bob.chat, ["last words"]));
  connection.socket.close(4321, "goodbye");
  await connection.closed();
  expect(connection.closeCode).toBe(4321);
  await recipient.waitForFrame("message", { text: "last words" });
});

test.each([
  ["a byte that no character has", [0xff]],
  ["half of a surrogate pair", [0xed, 0xa0, 0x80]],
  ["an overlong form", [0xc0, 0xaf]],
  ["a character above U+10FFFF", [0xf4, 0x90, 0x80, 0x80]],
  ["a character that is cut short", [0xe4, 0xbd]],
])("text with %s gets close code 1007 and no bye, and is not applied", async (_, bytes) => {
  const [alice, bob] = scene.users("alice", "bob");
  const connection = await alice.connect();
  const start = `{"type":"send","id":"k","chat":"${bob.chat}","text":"`;
  const text = Buffer.concat([Buffer.from(start), Buffer.from(bytes), Buffer.from(`"}`)]);
  connection.socket.send(text, { binary: false });
  await connection.closed();
  expect([connection.closeCode, connection.ofType("bye")]).toEqual([1007, []]);
  expect(await bob.inbox()).toEqual([]);
});

test("a frame without a mask gets close code 1002, and the socket is closed", async () => {
  const client = await TcpClient.upgraded(scene.server);
  client.socket.write(Buffer.from([FINAL_TEXT, 2, ...Buffer.from("{}")]));
  await waitFor(() => client.socket.destroyed);
  expect(client.received.slice(-4)).toBe(closeFrame(1002));
});

test("after its bye, the server closes the socket of a client that never answers the close", async () => {
  const client = await TcpClient.upgraded(scene.server);
  client.socket.write(frame(FINAL_TEXT, "not JSON"));
  await waitFor(() => client.socket.destroyed);
  expect(client.received).toContain('"bad_frame"');
  expect(client.received.slice(-4)).toBe(closeFrame(1000));
});
