import { peerOf } from "bida-ui/chats/names.ts";
import { Avatar } from "bida-ui/controls/avatar.tsx";
import { Field, Form } from "bida-ui/controls/controls.tsx";
import { findGroup } from "../api/lookups";
import { useLoad } from "../api/use-load";
import { labelOfGroup } from "../groups/label";
import { t } from "../i18n";
import { Page } from "../parts/page";
import { useField } from "../parts/use-field";
import { UserLink } from "../people/user-link";
import { goTo, linkTo, type Place } from "../route";
import type { ChatRef } from "./chat-ref";
import { Messages } from "./messages";

function JumpForm({ chatRef, seq }: { chatRef: ChatRef; seq?: number }) {
  const text = t().chat;
  const field = useField(seq?.toString());
  return (
    <Form class="jump-form" onSubmit={() => goTo({ page: "chat", ...chatRef, seq: Number(field.value) })}>
      <Field label={text.seq} placeholder={text.seq} type="number" min={1} max={1e14} required {...field} />
      <button class="button">{text.jump}</button>
    </Form>
  );
}

export function ChatPage({ chatRef, place }: { chatRef: ChatRef; place: Place }) {
  const text = t().chat;
  const { chat, as } = chatRef;
  const peer = peerOf(chat);
  const group = useLoad(async (signal) => (peer === undefined ? findGroup(chat, signal) : undefined));
  const label = labelOfGroup({ chat, name: group.state === "done" ? group.value?.name : undefined });
  const header =
    peer === undefined
      ? {
          icon: <Avatar {...label} kind="group" />,
          heading: <bdi>{label.name}</bdi>,
          detail: <a href={linkTo({ page: "group", chat })}>{text.groupDetails}</a>,
        }
      : {
          heading: text.direct,
          detail: [...new Set([as ?? peer, peer])].map((user) => <UserLink key={user} user={user} />),
        };
  return (
    <Page class="chat-page" title={text.title} {...header} actions={<JumpForm chatRef={chatRef} seq={place.seq} />}>
      <Messages key={JSON.stringify(place)} chatRef={chatRef} place={place} />
    </Page>
  );
}
