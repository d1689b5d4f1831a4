import { useText } from "bida-ui/i18n/index.ts";
import type { ListedGroup } from "../api/protocol";
import { query } from "../api/requests";
import { usePaged } from "../api/use-paged";
import { t } from "../i18n";
import { Listing } from "../parts/states";
import { Tag } from "../parts/values";
import { named } from "../people/profiles";
import { UserEntry } from "../people/user-link";

export function Members({ group }: { group: ListedGroup }) {
  const text = t();
  const { details } = useText();
  const paged = usePaged(
    (paging, signal) => query("members", { chat: group.chat, whole: true, ...paging }, signal),
    ({ members }) => members,
  );
  return (
    <Listing paged={paged} empty={<p class="panel note">{text.group.noMembers}</p>}>
      <ul class="panel entries">
        {paged.items.map(({ user, role, muted, firstSeq = 1, deliveredSeq, readSeq }) => (
          <li key={user}>
            <UserEntry person={named(user)} />
            {user === group.owner && <Tag>{details.owner}</Tag>}
            {role === "moderator" && <Tag>{details.moderator}</Tag>}
            {muted && <Tag tone="quiet">{text.facts.muted}</Tag>}
            {firstSeq > group.firstSeq && <Tag tone="quiet">{text.facts.seesFrom(firstSeq)}</Tag>}
            <span class="hint">{text.group.progress(deliveredSeq, readSeq)}</span>
          </li>
        ))}
      </ul>
    </Listing>
  );
}
