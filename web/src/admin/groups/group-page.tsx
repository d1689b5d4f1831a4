import { Avatar } from "bida-ui/controls/avatar.tsx";
import { Placeholder } from "bida-ui/controls/placeholder.tsx";
import { useLanguage, useText } from "bida-ui/i18n/index.ts";
import { MessagesSquare, Users } from "lucide-preact";
import { findGroup } from "../api/lookups";
import type { ListedGroup } from "../api/protocol";
import { useLoad } from "../api/use-load";
import { t } from "../i18n";
import { formats } from "../i18n/formats";
import { Page, Section } from "../parts/page";
import { Awaited } from "../parts/states";
import { Data, Fact, Id } from "../parts/values";
import { UserLink } from "../people/user-link";
import { linkTo } from "../route";
import { labelOfGroup } from "./label";
import { Members } from "./members";

function Details({ group }: { group: ListedGroup }) {
  const { chat, name, owner, moderators, writers = "all", history, firstSeq, lastSeq, pins, keepMs, data } = group;
  const text = t().group;
  const { details, pins: pinText } = useText();
  return (
    <dl class="panel facts">
      <Fact label={t().facts.id}>
        <Id>{chat}</Id>
      </Fact>
      <Fact label={t().facts.name}>{name && <bdi>{name}</bdi>}</Fact>
      <Fact label={details.owner}>{owner !== undefined && <UserLink user={owner} />}</Fact>
      <Fact label={text.moderators}>
        {moderators?.map((user) => (
          <UserLink key={user} user={user} />
        ))}
      </Fact>
      <Fact label={details.writers}>{details.writerOptions[writers]}</Fact>
      <Fact label={text.history}>{text.histories[history]}</Fact>
      <Fact label={text.kept}>{lastSeq < firstSeq ? text.noneKept : text.range(firstSeq, lastSeq)}</Fact>
      <Fact label={text.retention}>{keepMs !== undefined && formats().duration(keepMs)}</Fact>
      <Fact label={pinText.title}>
        {pins?.map((seq) => (
          <a key={seq} href={linkTo({ page: "chat", chat, seq })}>
            #{seq}
          </a>
        ))}
      </Fact>
      <Fact label={t().facts.data}>{data && <Data data={data} />}</Fact>
    </dl>
  );
}

export function GroupPage({ chat }: { chat: string }) {
  const text = t().group;
  const { countMembers } = useLanguage();
  const loaded = useLoad((signal) => findGroup(chat, signal));
  const found = loaded.state === "done" ? loaded.value : undefined;
  const label = labelOfGroup({ chat, name: found?.name });
  const read = (
    <a class="button primary" href={linkTo({ page: "chat", chat })}>
      <MessagesSquare />
      {text.read}
    </a>
  );
  return (
    <Page
      title={text.title}
      heading={<bdi>{label.name}</bdi>}
      icon={<Avatar {...label} kind="group" />}
      actions={found && read}
    >
      <Awaited loaded={loaded}>
        {(group) =>
          group ? (
            <>
              <Details group={group} />
              <Section title={countMembers(group.memberCount)}>
                <Members group={group} />
              </Section>
            </>
          ) : (
            <Placeholder icon={Users} {...text.unknown} />
          )
        }
      </Awaited>
    </Page>
  );
}
