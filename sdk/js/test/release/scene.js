// What alice's device goes through before its store is kept as a fixture. Both functions run in Node and in a page, so
// they use nothing from outside their own bodies.

/** Opens alice's client. Its handler finishes two calls and then hangs, so later messages wait in the queue. */
export async function openAlice({ Bida }, options) {
  let calls = 0;
  const bida = await Bida.open({
    ...options,
    user: "alice",
    onMessage: () => (++calls > 2 ? new Promise(() => {}) : undefined),
  });
  for (const chat of ["user:bob", "group:trip"]) bida.chat(chat).messages.subscribe(() => {});
  bida.blocks.subscribe(() => {});
  return bida;
}

/** All that an app can see of a client. Whether a write is pending or unconfirmed depends on the clock, and is left out. */
export async function viewOf(bida) {
  const chats = {};
  for (const { chat: id } of bida.chats.get()) {
    const chat = bida.chat(id);
    await chat.loadOlder().catch(() => {});
    chats[id] = { messages: chat.messages.get(), members: chat.members.get() };
  }
  const [list, unread, blocks, outbox] = [bida.chats, bida.unread, bida.blocks, bida.outbox].map((live) => live.get());
  return JSON.parse(JSON.stringify({ list, chats, unread, blocks, outbox }).replaceAll('"unconfirmed"', '"pending"'));
}
