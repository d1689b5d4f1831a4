import { language } from "../app/preferences";

const en = {
  title: "Break it",
  promo: "Lose a message. Watch it arrive.",
  promise: "Once Alice is told “sent”, Bob gets the message: once, and in order.",
  instructions: "Flip a switch, then send a message. The failure is real, and so is the server that repairs it.",
  back: "Back to the chat",
  demoOnly: "This page needs a demo server:",
  sendOne: "Send a message as Alice",
  sample: (count: number) => `Hi ${count}`,
  failures: "Failures",
  cannotSave: "Cannot save",
  faults: {
    loseRequest: {
      label: "Lose the request",
      detail: "The server never hears it. The outbox sends it again after 10 s.",
    },
    loseOk: {
      label: "Lose the “ok”",
      detail: "The sender repeats it. The server knows its id and stores nothing new.",
    },
    losePush: { label: "Lose the push", detail: "No ack comes back, so the server pushes it again after 5 s." },
    doublePush: {
      label: "Double the push",
      detail: "The copy has a position that is already saved, so it is dropped.",
    },
    failSave: { label: "Fail the local save", detail: "What is not saved is not acknowledged, so it comes again." },
  },
  offline: (name: string) => `${name} goes offline`,
  offlineDetail: "The outbox and the inbox both wait.",
  score: { written: "written", arrived: "arrived", twice: "twice", disordered: "out of order" },
  timeline: "Frames on the wire",
  timelineEmpty: "Each frame appears here as it travels. Select one to see its JSON.",
  showAll: "Receipts and queries too",
  clear: "Clear the timeline",
  server: "Server",
  travel: (from: string, to: string) => `${from} to ${to}:`,
  notes: {
    requestLost: "Lost on the way. It is still in the outbox.",
    okLost: "The connection died with the answer. The sender cannot know that it was stored.",
    pushLost: "Lost on the way. The server is still waiting for an ack.",
    doubled: "A second copy. Its pos is not past the cursor, so it is dropped.",
    saveFailed: "The save failed, so no ack is sent.",
    wentOffline: "Offline",
    resent: "Sent again from the outbox, with the same id.",
    duplicate: "The server knew this id: the first answer again, and no second message.",
    pushedAgain: "Never acknowledged, so the server pushed it again.",
    resumed: "Back, asking for everything after its cursor.",
  },
};

const zh: typeof en = {
  title: "搞点破坏",
  promo: "故意弄丢一条消息，看它如何照样送达。",
  promise: "只要 Alice 看到“已发送”，Bob 就一定会收到：不重复，不乱序。",
  instructions: "打开一个开关，再发一条消息。故障是真的，修复它的服务器也是真的。",
  back: "返回聊天",
  demoOnly: "此页面需要演示服务器：",
  sendOne: "以 Alice 的身份发一条",
  sample: (count) => `你好 ${count}`,
  failures: "故障",
  cannotSave: "无法保存",
  faults: {
    loseRequest: { label: "丢失请求", detail: "服务器没有收到。发件箱会在 10 秒后重发。" },
    loseOk: { label: "丢失“ok”", detail: "发送方会重发。服务器认得这个 id，不会再存一份。" },
    losePush: { label: "丢失推送", detail: "收不到 ack，服务器会在 5 秒后再次推送。" },
    doublePush: { label: "重复推送", detail: "副本的位置已经保存过，因此会被丢弃。" },
    failSave: { label: "本地保存失败", detail: "没有保存就不会确认，所以消息还会再来。" },
  },
  offline: (name) => `${name} 离线`,
  offlineDetail: "发件箱和收件箱都会等待。",
  score: { written: "已写下", arrived: "已收到", twice: "重复", disordered: "乱序" },
  timeline: "线路上的帧",
  timelineEmpty: "每一帧都会实时显示在这里，点击可查看 JSON。",
  showAll: "显示回执和查询",
  clear: "清空时间线",
  server: "服务器",
  travel: (from, to) => `${from} 发往 ${to}：`,
  notes: {
    requestLost: "在途中丢失，但它仍在发件箱里。",
    okLost: "连接连同应答一起中断，发送方无从得知消息已存储。",
    pushLost: "在途中丢失，服务器仍在等待 ack。",
    doubled: "第二份副本。它的 pos 没有超过游标，因此被丢弃。",
    saveFailed: "保存失败，因此不发送 ack。",
    wentOffline: "已离线",
    resent: "发件箱用同一个 id 重发。",
    duplicate: "服务器认得这个 id：返回第一次的结果，不产生第二条消息。",
    pushedAgain: "一直没有确认，服务器再次推送。",
    resumed: "重新连接，请求游标之后的全部事件。",
  },
};

export type Note = keyof typeof en.notes;

/** The break-it page's strings in the chosen language. */
export function breakItText(): typeof en {
  return language.value === "zh-Hans" ? zh : en;
}
