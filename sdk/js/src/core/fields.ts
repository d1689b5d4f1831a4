/**
 * The fields of a chat or a message that the core does not interpret. It stores them as they came, applies `updated`
 * events to them and shows them to the app, so a new one needs no code here.
 */

import { unknownChat } from "./records.js";

/** What the core interprets of a chat's entry, adds to its record, or computes for its summary. */
export const CHAT_FIELDS = [
  ...Object.keys(unknownChat("")),
  "name",
  "data",
  "owner",
  "writers",
  "history",
  "last",
  "muted",
  "staleMessages",
  "membersLoaded",
  "membersPartial",
  "usedPos",
  "pending",
  "outside",
];

/** What the core interprets of a message, and of the event that carries it. */
export const MESSAGE_FIELDS = [
  "type",
  "pos",
  "chat",
  "seq",
  "at",
  "from",
  "id",
  "text",
  "data",
  "replyTo",
  "files",
  "system",
  "rev",
  "recalled",
  "reactions",
];

/** The fields of `source` but for the `interpreted` ones. */
export function otherFields(source: object, interpreted: readonly string[]): object {
  return Object.fromEntries(Object.entries(source).filter(([name]) => !interpreted.includes(name)));
}
