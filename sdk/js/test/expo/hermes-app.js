// An app for Metro to bundle and Hermes to run. `main` talks to bob through a real server, and returns what it saw.

import * as bare from "bida";
import { Bida, BidaError, isSameReaction, memoryStorage } from "bida/expo";
import { BidaProvider } from "bida/react";

function until(live, isReady) {
  return new Promise((resolve) => live.subscribe((value) => isReady(value) && resolve(value)));
}

async function* pieces() {
  yield "Bye \ud83d";
  yield "\udc4b";
}

async function sendFile(bida, chat) {
  const content = Uint8Array.from({ length: 300 }, (_, n) => n);
  const { seq } = await (await chat.send({ files: [{ content, name: "海.bin" }] })).stored;
  const [{ file, name }] = (await until(chat.message(seq), Boolean)).files;
  const bytes = [];
  for await (const piece of bida.files.read(file)) bytes.push(...piece);
  const withoutBlob = await bida.files.download(file).catch((error) => error.code);
  return { name, isIntact: bytes.join() === content.join(), withoutBlob };
}

globalThis.main = async (url, token) => {
  const options = { url, user: "alice", token: async () => token };
  const withoutCrypto = await bare.Bida.open(options).catch((error) => error.message);
  globalThis.crypto = { getRandomValues: (array) => array };
  const withoutStorage = await bare.Bida.open(options).catch((error) => error.message);
  delete globalThis.crypto;

  const bida = await Bida.open({ ...options, storage: memoryStorage() });
  const chat = bida.chat("user:bob");
  const refusal = await chat.send({ text: "" }).catch((error) => error instanceof BidaError && error.code);
  const { seq } = await (await chat.send({ text: "你好 👋 \ud83d" })).stored;
  await until(chat.messages, (messages) => messages.some(({ text }) => text === "Welcome 🎉"));
  await (
    await chat.edit(seq, { text: "你好 👋 \ud83d!" })
  ).stored;
  await (
    await chat.react(seq, "❤️")
  ).stored;
  const reactedTo = (message) => message.seq === seq && message.reactions && !message.changing;
  const latest = await until(chat.messages, (messages) => messages.some(reactedTo));
  const oldest = await until(chat.window({ around: 1 }).messages, (messages) => messages.length);
  const closed = await chat.stream(pieces());
  const streamed = await until(chat.message(closed.seq), (message) => message?.text && !message.changing);
  const profile = await until(bida.profile("bob"), Boolean);
  const file = await sendFile(bida, chat);
  await bida.close({ wipe: true });
  return {
    withoutCrypto,
    withoutStorage,
    refusal,
    provider: typeof BidaProvider,
    sameReactions: [isSameReaction("❤️ ", "❤"), isSameReaction("e\u0301", "é"), isSameReaction("❤", "👍")],
    latest: latest.slice(-2),
    oldest: oldest[0].text,
    streamed: streamed.text,
    profile,
    file,
  };
};
