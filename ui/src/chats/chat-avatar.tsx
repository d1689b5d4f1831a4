import { Avatar } from "../controls/avatar";
import type { Person } from "../people/person";

interface Props {
  title: string;
  /** The other user of a direct chat. */
  peer?: Person;
  isChannel: boolean;
  online?: boolean;
}

export function ChatAvatar({ title, peer, isChannel, online }: Props) {
  return peer ? <Avatar {...peer} online={online} /> : <Avatar name={title} kind={isChannel ? "channel" : "group"} />;
}
