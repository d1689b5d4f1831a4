import { peerOf } from "bida-ui/chats/names.ts";
import { Avatar } from "bida-ui/controls/avatar.tsx";
import { Identity } from "bida-ui/people/identity.tsx";
import type { UserChat } from "../api/protocol";
import { query } from "../api/requests";
import { usePaged } from "../api/use-paged";
import { chatRefOf } from "../chat/chat-ref";
import { labelOfGroup } from "../groups/label";
import { t } from "../i18n";
import { formats } from "../i18n/formats";
import { Listing } from "../parts/states";
import { Tag } from "../parts/values";
import { linkTo } from "../route";
import { named } from "./profiles";

function ChatEntry({ user, entry }: { user: string; entry: UserChat }) {
  const text = t();
  const { chat, lastSeq, firstSeq = 1, muted, left } = entry;
  const peer = peerOf(chat);
  const label = peer === undefined ? labelOfGroup(entry) : named(peer);
  return (
    <li>
      <a class="entry" href={linkTo({ page: "chat", ...chatRefOf(chat, user) })}>
        <Avatar user={label.user} name={label.name} kind={peer === undefined ? "group" : undefined} size="small" />
        <Identity person={label} />
      </a>
      {left && <Tag tone="warning">{text.user.left}</Tag>}
      {muted && <Tag tone="quiet">{text.facts.muted}</Tag>}
      {firstSeq > 1 && <Tag tone="quiet">{text.facts.seesFrom(firstSeq)}</Tag>}
      <span class="hint">{text.facts.messages(lastSeq, formats().count(lastSeq))}</span>
    </li>
  );
}

/** Every chat that a user is in, has left or has written to. */
export function UserChats({ user }: { user: string }) {
  const paged = usePaged(
    (paging, signal) => query("user.chats", { user, ...paging }, signal),
    ({ chats }) => chats,
  );
  return (
    <Listing paged={paged} empty={<p class="panel note">{t().user.noChats}</p>}>
      <ul class="panel entries">
        {paged.items.map((entry) => (
          <ChatEntry key={entry.chat} user={user} entry={entry} />
        ))}
      </ul>
    </Listing>
  );
}
