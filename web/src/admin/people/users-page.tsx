import { Placeholder } from "bida-ui/controls/placeholder.tsx";
import { personOf } from "bida-ui/people/person.ts";
import { UserSearch } from "lucide-preact";
import { query } from "../api/requests";
import { usePaged } from "../api/use-paged";
import { t } from "../i18n";
import { Page } from "../parts/page";
import { PrefixForm } from "../parts/prefix-form";
import { Listing } from "../parts/states";
import { Tag } from "../parts/values";
import { UserEntry } from "./user-link";

function Users({ prefix }: { prefix?: string }) {
  const text = t();
  const paged = usePaged(
    (paging, signal) => query("users", { prefix, ...paging }, signal),
    ({ users }) => users,
  );
  const empty = <Placeholder icon={UserSearch} {...(prefix ? text.users.noMatch : text.users.none)} />;
  return (
    <Listing paged={paged} empty={empty}>
      <ul class="panel entries">
        {paged.items.map((found) => (
          <li key={found.user}>
            <UserEntry person={personOf(found.user, found)} />
            {found.banned && <Tag tone="severe">{text.user.banned}</Tag>}
            {found.deleting && <Tag tone="warning">{text.user.deleting}</Tag>}
          </li>
        ))}
      </ul>
    </Listing>
  );
}

export function UsersPage({ prefix }: { prefix?: string }) {
  return (
    <Page title={t().users.title} detail={t().users.detail}>
      <PrefixForm page="users" prefix={prefix} />
      <Users key={prefix ?? ""} prefix={prefix} />
    </Page>
  );
}
