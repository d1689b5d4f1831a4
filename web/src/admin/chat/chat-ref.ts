import { directChat, groupChat, peerOf } from "bida-ui/chats/names.ts";

/** How staff name a chat. A direct chat has no name of its own, so it is named `as` one of its two users. */
export interface ChatRef {
  chat: string;
  as?: string;
}

/** The chat that `user` calls `chat`. A group is read without `as`, which also works once they have left it. */
export function chatRefOf(chat: string, user: string | undefined): ChatRef {
  return peerOf(chat) === undefined ? { chat } : { chat, as: user };
}

/** The same chat as `author` names it. In a direct chat, only a message's author may recall it. */
export function asAuthor(ref: ChatRef, author: string): ChatRef {
  return ref.as === undefined || ref.as === author ? ref : { chat: directChat(ref.as), as: author };
}

export function groupIdOf(chat: string): string {
  return chat.slice(groupChat("").length);
}
