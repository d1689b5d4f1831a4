import { Avatar } from "bida-ui/controls/avatar.tsx";
import { Placeholder } from "bida-ui/controls/placeholder.tsx";
import { useLanguage } from "bida-ui/i18n/index.ts";
import { Identity } from "bida-ui/people/identity.tsx";
import { Users } from "lucide-preact";
import { query } from "../api/requests";
import { usePaged } from "../api/use-paged";
import { t } from "../i18n";
import { Page } from "../parts/page";
import { PrefixForm } from "../parts/prefix-form";
import { Listing } from "../parts/states";
import { linkTo } from "../route";
import { labelOfGroup } from "./label";

function Groups({ prefix }: { prefix?: string }) {
  const text = t().groups;
  const { countMembers } = useLanguage();
  const paged = usePaged(
    (paging, signal) => query("groups", { prefix, ...paging }, signal),
    ({ groups }) => groups,
  );
  return (
    <Listing paged={paged} empty={<Placeholder icon={Users} {...(prefix ? text.noMatch : text.none)} />}>
      <ul class="panel entries">
        {paged.items.map((group) => (
          <li key={group.chat}>
            <a class="entry" href={linkTo({ page: "group", chat: group.chat })}>
              <Avatar {...labelOfGroup(group)} kind="group" size="small" />
              <Identity person={labelOfGroup(group)} />
            </a>
            <span class="hint">{countMembers(group.memberCount)}</span>
          </li>
        ))}
      </ul>
    </Listing>
  );
}

export function GroupsPage({ prefix }: { prefix?: string }) {
  return (
    <Page title={t().groups.title} detail={t().groups.detail}>
      <PrefixForm page="groups" prefix={prefix} />
      <Groups key={prefix ?? ""} prefix={prefix} />
    </Page>
  );
}
