import { Bida, replyId, sqliteStorage } from "bida";

const [url, token] = process.argv.slice(2);
await Bida.open({
  url,
  token,
  user: "bot",
  storage: sqliteStorage("bot.db"),
  start: "oldest",
  async onMessage(message, bot) {
    if (!message.mine) await bot.chat(message.chat).send({ text: message.text, id: replyId(message) });
  },
});
