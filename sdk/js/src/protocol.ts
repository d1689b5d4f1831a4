/** The frames of protocol version 1, as they travel. */

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

/** The last event that a device has saved. */
export interface Cursor {
  pos: number;
  at: number;
}

export type ResetReason = "expired" | "diverged";

/** What a message says. At least one of the two is needed. */
export interface Content {
  text?: string;
  data?: JsonObject;
}

/** A message as `history` returns it. A recalled one has no content. */
export interface StoredMessage extends Content {
  seq: number;
  at: number;
  from: string;
  id: string;
  replyTo?: number;
  system?: boolean;
  /** How often it was edited. */
  rev?: number;
  recalled?: boolean;
  /** For each emoji, the users in the order that they reacted. */
  reactions?: Record<string, string[]>;
}

export interface GroupDetails {
  name?: string;
  data?: JsonObject;
  owner?: string;
}

export type GroupHistory = "all" | "joined";

/** A chat as `chats` returns it. */
export interface ChatEntry extends GroupDetails {
  chat: string;
  firstSeq: number;
  lastSeq: number;
  /** The `pos` of the event that last moved the chat up the list. */
  lastPos: number;
  readSeq: number;
  unread: number;
  last?: StoredMessage;
  muted?: boolean;
  history?: GroupHistory;
}

export interface Member {
  user: string;
  readSeq: number;
  deliveredSeq: number;
}

/** Names one message. `sentAt` is its `at`, which keeps the request off a reused `seq`. */
interface Target {
  chat: string;
  seq: number;
  sentAt?: number;
}

interface WriteFields {
  send: Content & { chat: string; replyTo?: number; sentAt?: number; system?: boolean };
  edit: Target & Content & { baseRev?: number };
  recall: Target;
  react: Target & { emoji: string; on: boolean };
  read: Target;
  "group.create": GroupDetails & { group: string; members: string[]; history?: GroupHistory };
  "group.add": { chat: string; members: string[] };
  "group.remove": { chat: string; members: string[] };
  "group.update": GroupDetails & { chat: string };
  block: { user: string; on: boolean };
  mute: { chat: string; on: boolean };
  "user.ban": { user: string; on: boolean };
  "user.delete": { user: string };
}

interface QueryFields {
  history: { chat: string; before?: number; after?: number; around?: number; limit?: number };
  chats: { chat?: string; page?: string; limit?: number };
  members: { chat: string };
  blocks: unknown;
  unread: unknown;
}

interface EventFields {
  message: StoredMessage & { chat: string };
  edited: Content & { chat: string; seq: number; rev: number; recalled?: boolean };
  recalled: { chat: string; seq: number; by: string; from: string };
  reacted: { chat: string; seq: number; from: string; emoji: string; on: boolean };
  read: { chat: string; seq: number; by: string; unread?: number };
  delivered: { chat: string; seq: number; by: string };
  members: { chat: string; added?: string[]; removed?: string[]; by: string };
  group: GroupDetails & { chat: string };
  blocked: { user: string; on: boolean };
  muted: { chat: string; on: boolean };
  invalidated: { chat: string; gone?: boolean };
}

type Tagged<Fields> = { [Type in keyof Fields]: { type: Type } & Fields[Type] }[keyof Fields];

/** A request that changes something. `as` is for admin tokens. */
export type Write = Tagged<WriteFields> & { id?: string; as?: string };
export type Query = Tagged<QueryFields> & { as?: string };
export type InboxEvent = Tagged<EventFields> & Cursor;
/** An event that changes one message. */
export type MessageChange = Extract<InboxEvent, { type: "edited" | "recalled" | "reacted" }>;

interface WriteResults {
  send: { chat: string; seq: number; at: number };
  edit: { rev: number };
  "group.create": { chat: string };
}

/** The `ok` of a write of this type. */
export type WriteResult<Type extends Write["type"] = Write["type"]> = {
  id: string;
  duplicate?: boolean;
} & (Type extends keyof WriteResults ? WriteResults[Type] : unknown);

interface QueryResults {
  history: { messages: StoredMessage[]; more: boolean };
  chats: { chats: ChatEntry[]; next?: string };
  members: { members: Member[] };
  blocks: { users: string[] };
  unread: { total: number };
}

/** The `ok` of a query of this type. `head` is the inbox position that it reflects. */
export type QueryResult<Type extends Query["type"] = Query["type"]> = QueryResults[Type] & {
  head: number;
};

export interface Welcome {
  user: string;
  cursor: Cursor;
  head: number;
  reset?: ResetReason;
  admin?: boolean;
  canCreateGroups?: boolean;
  limits?: Partial<Limits>;
}

/** Frames without a `pos`, which are never repeated. */
export type ControlFrame = Tagged<{
  welcome: Welcome;
  ok: { id: string };
  error: { id?: string; code: string; message: string };
  pong: { head: number };
  bye: { code: string; message: string; retry: boolean; wipe?: boolean };
  typing: { chat: string; from: string; on?: boolean };
  presence: { user: string; online: boolean };
}>;

export type ServerFrame = ControlFrame | InboxEvent;

export type ClientFrame =
  | ((Write | Query) & { id: string })
  | Tagged<{
      hello: { token: string; after?: Cursor | "oldest"; device?: string; overtake?: boolean };
      ack: { pos: number };
      ping: unknown;
      token: { token: string };
      typing: { chat: string; on: boolean };
      watch: { users: string[] };
    }>;

/** The limits that the SDK keeps to, until a `welcome` names others. */
export const DEFAULT_LIMITS = {
  contentBytes: 65536,
  dataDepth: 32,
  nameBytes: 256,
  emojiBytes: 64,
  idBytes: 128,
  frameBytes: 1048576,
  pageItems: 1000,
  groupMembers: 2000,
  receiptMembers: 32,
  unansweredRequests: 256,
  unansweredBytes: 1048576,
  pingIntervalMs: 20000,
  watchedUsers: 256,
};

export type Limits = typeof DEFAULT_LIMITS;
