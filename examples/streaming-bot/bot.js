// A bot that answers with streamed replies. README.md says how to run it.

import { Bida, memoryStorage, replyId, sqliteStorage } from "bida/node";
import { setTimeout as pause } from "node:timers/promises";
import { parseArgs } from "node:util";

const { values: flags } = parseArgs({
  options: { url: { type: "string" }, user: { type: "string" }, store: { type: "string" } },
});
const { url = "http://127.0.0.1:7420", user = "tutor", store } = flags;

const WORD_EVERY_MS = 60;
/** Trying again would only meet these errors again, and would hold up the messages that wait. */
const FINAL_ERRORS = ["not_found", "forbidden", "rejected", "too_large"];

/** Stands in for a language model. Put your own model's stream of text here. */
async function* answer(question) {
  const words = question.trim().split(/\s+/);
  const longest = words.reduce((best, word) => (word.length > best.length ? word : best));
  const count = words.length === 1 ? "one word" : `${words.length} words`;
  const reply = `You wrote ${count}, and the longest is “${longest}”. I am writing this a word at a time, but the server stores it only twice: when it begins and when it ends.`;
  for (const word of reply.split(/(?<= )/)) {
    await pause(WORD_EVERY_MS);
    yield word;
  }
}

/** A real bot gets its tokens from your back end. A server with `--demo` gives them to anyone on its machine. */
async function demoToken() {
  const response = await fetch(`${url}/v1/demo/token`, { method: "POST", body: JSON.stringify({ user }) });
  if (!response.ok) throw new Error("the server needs --demo, or the bot needs BIDA_TOKEN");
  return (await response.json()).token;
}

async function onMessage(message, bot) {
  // A message that is streaming comes from another bot, and the two would answer each other for ever.
  if (message.mine || message.streaming || message.system || !message.text?.trim()) return;
  const chat = bot.chat(message.chat);
  chat.markRead(message.seq);
  try {
    await chat.stream(answer(message.text), { id: replyId(message), replyTo: message.seq, placeholder: "Thinking…" });
  } catch (error) {
    if (!FINAL_ERRORS.includes(error.code)) throw error;
    console.error(`No answer in ${message.chat}: ${error.message}`);
  }
}

const bida = await Bida.open({
  url,
  user,
  token: process.env.BIDA_TOKEN ?? demoToken,
  storage: store ? sqliteStorage(store) : memoryStorage(),
  onMessage,
});

bida.canSetProfile.subscribe((isAllowed) => {
  if (isAllowed) bida.setProfile({ name: "Tutor Bot" }).catch(console.error);
});

// A write that the server refuses stays in the outbox until it is retried or discarded.
const reported = new WeakSet();
bida.outbox.subscribe((items) => {
  for (const item of items) {
    if (item.state !== "failed" || reported.has(item)) continue;
    reported.add(item);
    console.error(`The server refused a write (${item.request.type}): ${item.error.message}`);
    bida.discard(item.id).catch(console.error);
  }
});

let lastLine;
bida.status.subscribe(({ state, syncing, reason }) => {
  if (state === "connecting" || syncing) return;
  const line = state === "online" ? `The bot is online. Write to "${user}".` : `The bot is ${state}: ${reason.message}`;
  if (line !== lastLine) console.log(line);
  lastLine = line;
  if (state === "stopped") process.exitCode = 1;
});
