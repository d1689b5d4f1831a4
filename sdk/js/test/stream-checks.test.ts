import { waitFor, type Server } from "bida-tests/harness";
import { expect, test } from "vitest";
import { textsOf, connectDevice } from "./support/clients.js";
import { manualStream, startCheckedServer } from "./support/streams.js";
import { record } from "./support/windows.js";

const REJECTION = { code: "rejected", message: "Mind your words" };

async function stored(server: Server) {
  const { messages } = await server.call("bob", "history", { chat: "user:alice" });
  return messages.map(({ seq, at, from, id, ...content }) => content);
}

/** A stream whose first piece has been accepted, unless `first` is empty. */
async function scene(first = "Well") {
  const { server, checked } = await startCheckedServer(({ text = "", streaming }) => {
    if (text.endsWith("outage") && streaming) return undefined;
    return text.includes("darn") ? { action: "reject", reason: REJECTION.message } : { action: "allow" };
  });
  const alice = await connectDevice(server, "alice");
  const reader = (await connectDevice(server, "bob")).chat("user:alice");
  record(reader.messages);
  const stream = await manualStream(alice.chat("user:bob"));
  stream.write(first);
  await expect.poll(() => textsOf(reader)).toEqual([first || undefined]);
  const expectCut = async () => {
    await expect.poll(() => stored(server)).toEqual([{ text: first || undefined, interrupted: true }]);
    await expect.poll(alice.outbox.get).toEqual([]);
  };
  return { server, checked, stream, expectCut };
}

test.each(["Well", ""])("a rejected piece stops the source, and the message ends with %j", async (first) => {
  const { stream, expectCut } = await scene(first);
  stream.write(" darn");
  await expect(stream.closed).rejects.toMatchObject(REJECTION);
  expect(() => stream.write(" it")).toThrow(REJECTION.message);
  await expectCut();
});

test("a rejected closing edit leaves the outbox, and the message ends with the last accepted piece", async () => {
  const { stream, expectCut } = await scene();
  stream.write(" darn");
  stream.finish();
  await expect((await stream.closed).stored).rejects.toMatchObject(REJECTION);
  await expectCut();
});

test("a source that throws after text which is rejected ends with the last accepted piece", async () => {
  const { stream, expectCut } = await scene();
  stream.write(" darn");
  stream.fail(new Error("Down"));
  await expect(stream.closed).rejects.toThrow("Down");
  await expectCut();
});

test("a piece that the app could not check is skipped", async () => {
  const { server, checked, stream } = await scene();
  stream.write(", an outage");
  await waitFor(() => checked.includes("Well, an outage"));
  stream.write(" passes");
  await waitFor(() => checked.includes("Well, an outage passes"));
  stream.finish();
  await (
    await stream.closed
  ).stored;
  expect(await stored(server)).toEqual([{ text: "Well, an outage passes" }]);
});
