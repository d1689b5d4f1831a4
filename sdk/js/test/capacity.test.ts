import { expect, test } from "vitest";
import { Capacity } from "../src/core/capacity.js";
import { numbered } from "./support/clients.js";
import { Exchange } from "./support/exchange.js";

const FULL = { code: "outbox_full" };
/** With its other fields, each of these writes is a little under 64 KiB. */
const text = "x".repeat(65_480);
const WRITES_IN_128_MIB = 2049;

test("the outbox takes 200,000 writes", () => {
  const capacity = new Capacity();
  const admit = (key: string) => capacity.admit(key, { type: "mute", chat: "user:bob", on: true });
  numbered(200_000).forEach(admit);
  expect(() => admit("one more")).toThrow(expect.objectContaining(FULL));
  capacity.note("1", undefined);
  expect(() => admit("one more")).not.toThrow();
});

test("the outbox takes 128 MiB, counting unsaved and failed writes, and has room again as they leave", async () => {
  const exchange = await Exchange.start();
  const send = (id: string) => exchange.bida.chat("user:bob").send({ id, text });
  const burst = async () => {
    const results = await Promise.allSettled(numbered(WRITES_IN_128_MIB + 1).map(send));
    return results.map((result) => (result.status === "rejected" ? result.reason.code : "queued"));
  };
  const thenFull = (outcome: string) => [...Array(WRITES_IN_128_MIB).fill(outcome), FULL.code];

  await exchange.play({ disk: "failing" });
  expect(await burst()).toEqual(thenFull("storage_full"));
  await exchange.play({ disk: "working" });
  expect(await burst()).toEqual(thenFull("queued"));

  await exchange.play({ connect: {} }, { push: [{ type: "error", id: "1", code: "forbidden", message: "Blocked" }] });
  await expect(send("next")).rejects.toMatchObject(FULL);
  await exchange.play({ restart: true });
  await expect(send("next")).rejects.toMatchObject(FULL);
  await expect(send("2")).resolves.toMatchObject({ id: "2" });
  await exchange.bida.discard("1");
  await expect(send("next")).resolves.toMatchObject({ id: "next" });
});
