/** The exports that are the same on every platform. */

export type * from "./api.js";
export type * from "./protocol.js";
export type { Change, Entry, KeyRange, Storage } from "./storage/storage.js";
export type { Connection, ConnectionEvents, Transport } from "./transport/transport.js";
export { BidaError, type Failure } from "./errors.js";
export { memoryStorage } from "./storage/memory.js";
export { isSameReaction } from "./core/messages.js";
export { fileOfAvatar } from "./files/ids.js";
export { replyId } from "./ids.js";
