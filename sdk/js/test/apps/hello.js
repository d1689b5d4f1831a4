import { Bida } from "bida";

const [url, token] = process.argv.slice(2);
const bida = await Bida.open({ url, user: "42", token: async () => token });
const chat = bida.chat("user:bob");
let shown;
chat.messages.subscribe((messages) => (shown = messages.map(({ text }) => text)));
const sent = await chat.send({ text: "Hello" });
const { seq } = await sent.stored;
await chat.loadOlder(50);
chat.markRead();
console.log(JSON.stringify({ seq, shown }));
await bida.close({ wipe: true });
