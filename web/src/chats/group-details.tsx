import type { Chat, ChatSummary } from "bida";
import { Crown, LogOut, UserMinus } from "lucide-preact";
import { useState } from "preact/hooks";
import { report, useClient, useLive } from "../app/client";
import { chatLink, HOME_LINK, navigate } from "../app/route";
import { describeError, t } from "../i18n";
import { Avatar } from "../ui/avatar";
import { Field, Form, IconButton } from "../ui/controls";
import { Confirm } from "../ui/dialog";
import { directChat, parseNames } from "./names";
import { usePresence } from "./use-presence";

/** Members past this many are listed on request, and their presence is not watched. */
const FIRST_MEMBERS = 50;

interface InlineFormProps {
  label: string;
  hint?: string;
  action: string;
  /** What the field holds until the user types, and again after a submission. */
  resting: string;
  onSubmit: (value: string) => Promise<unknown>;
}

function InlineForm({ label, hint, action, resting, onSubmit }: InlineFormProps) {
  const [typed, setTyped] = useState<string>();
  const [error, setError] = useState<string>();
  const submit = async () => {
    try {
      if (typed !== undefined) await onSubmit(typed.trim());
      setTyped(undefined);
      setError(undefined);
    } catch (failure) {
      setError(describeError(failure));
    }
  };
  return (
    <Form class="field-row" onSubmit={submit}>
      <Field
        label={label}
        hint={hint}
        error={error}
        value={typed ?? resting}
        onInput={(event) => setTyped(event.currentTarget.value)}
        required
      />
      <button class="button">{action}</button>
    </Form>
  );
}

function MemberRow({ chat, user, owner, watched }: { chat: Chat; user: string; owner?: string; watched: boolean }) {
  const me = useClient().user;
  const online = usePresence(watched ? user : undefined);
  const [promoting, setPromoting] = useState(false);
  const text = t().details;
  return (
    <li class="row">
      <Avatar name={user} size="small" online={online} />
      <a class="grow one-line" href={chatLink(directChat(user))}>
        <bdi>{user}</bdi>
      </a>
      {user === owner && <span class="tag">{text.owner}</span>}
      {me === owner && user !== me && (
        <span>
          <IconButton icon={Crown} label={text.makeOwner(user)} onClick={() => setPromoting(true)} />
          <IconButton icon={UserMinus} label={text.remove(user)} onClick={() => report(chat.removeMembers([user]))} />
        </span>
      )}
      {promoting && (
        <Confirm
          question={text.makeOwner(user)}
          detail={text.makeOwnerDetail}
          action={text.confirm}
          onConfirm={() => report(chat.update({ owner: user }))}
          onClose={() => setPromoting(false)}
        />
      )}
    </li>
  );
}

export function GroupDetails({ chat, summary }: { chat: Chat; summary: ChatSummary }) {
  const isOwner = useClient().user === summary.owner;
  const members = useLive(chat.members);
  const [showAll, setShowAll] = useState(false);
  const [leaving, setLeaving] = useState(false);
  const shown = showAll ? members : members.slice(0, FIRST_MEMBERS);
  const text = t().details;
  return (
    <>
      {isOwner && (
        <>
          <InlineForm
            label={text.groupName}
            action={t().common.save}
            resting={summary.name ?? ""}
            onSubmit={(name) => chat.update({ name })}
          />
          <InlineForm
            label={text.addMembers}
            hint={text.membersHint}
            action={t().common.add}
            resting=""
            onSubmit={(names) => chat.addMembers(parseNames(names))}
          />
        </>
      )}
      <section>
        <h3 class="section-title">{members.length > 0 ? text.memberCount(members.length) : text.members}</h3>
        <ul class="people">
          {shown.map(({ user }, index) => (
            <MemberRow key={user} chat={chat} user={user} owner={summary.owner} watched={index < FIRST_MEMBERS} />
          ))}
        </ul>
        {shown.length < members.length && (
          <button type="button" class="link-button" onClick={() => setShowAll(true)}>
            {text.showAll}
          </button>
        )}
      </section>
      <button type="button" class="button caution" onClick={() => setLeaving(true)}>
        <LogOut />
        {text.leave}
      </button>
      {leaving && (
        <Confirm
          question={text.leaveQuestion}
          detail={text.leaveDetail}
          action={text.leave}
          onConfirm={() => report(chat.leave().then(() => navigate(HOME_LINK)))}
          onClose={() => setLeaving(false)}
        />
      )}
    </>
  );
}
