import type { Chat, ChatSummary } from "bida";
import { Crown, LogOut, UserMinus } from "lucide-preact";
import { useContext, useState } from "preact/hooks";
import { Avatar } from "../controls/avatar";
import { IconButton } from "../controls/controls";
import { Confirm } from "../controls/dialog";
import { Pending } from "../controls/pending";
import { useLanguage, useText } from "../i18n";
import { useKit } from "../kit";
import { FIRST_MEMBERS, useMemberList, type MemberList } from "./members";
import { directChat, isBlank, parseNames } from "./names";
import { NavigationContext } from "./navigation";
import { usePresence } from "./use-presence";
import { WriteField } from "./write-field";

interface MemberProps {
  chat: Chat;
  user: string;
  pending?: "add" | "remove";
  owner?: string;
  watched: boolean;
  change: MemberList["change"];
}

function MemberRow({ chat, user, pending, owner, watched, change }: MemberProps) {
  const { client, nameOf, report } = useKit();
  const text = useText().details;
  const navigation = useContext(NavigationContext);
  const online = usePresence(watched ? user : undefined);
  const [question, setQuestion] = useState<"promote" | "remove">();
  const name = nameOf(user);
  const isManaged = client.user === owner && user !== owner && pending !== "remove";
  return (
    <li class="row" tabIndex={-1}>
      <Avatar name={name} size="small" online={online} />
      {navigation ? (
        <button type="button" class="person grow one-line" onClick={() => navigation.open(directChat(user))}>
          <bdi>{name}</bdi>
        </button>
      ) : (
        <bdi class="person grow one-line">{name}</bdi>
      )}
      {pending && <Pending label={pending === "add" ? text.adding : text.removing} />}
      {user === owner && <span class="tag">{text.owner}</span>}
      {isManaged && (
        <span class="member-actions">
          <IconButton icon={Crown} label={text.makeOwner(name)} onClick={() => setQuestion("promote")} />
          <IconButton icon={UserMinus} label={text.remove(name)} onClick={() => setQuestion("remove")} />
        </span>
      )}
      {question === "promote" && (
        <Confirm
          question={text.makeOwner(name)}
          detail={text.makeOwnerDetail}
          action={text.confirm}
          onConfirm={() => report(chat.update({ owner: user }))}
          onClose={() => setQuestion(undefined)}
        />
      )}
      {question === "remove" && (
        <Confirm
          question={text.removeQuestion(name)}
          detail={text.removeDetail}
          action={text.confirmRemove}
          onConfirm={() => report(change("remove", [user]))}
          onClose={() => setQuestion(undefined)}
        />
      )}
    </li>
  );
}

function OwnerFields({ chat, summary, change }: { chat: Chat; summary: ChatSummary; change: MemberList["change"] }) {
  const { common, details: text } = useText();
  return (
    <>
      <WriteField
        label={text.groupName}
        action={common.save}
        resting={summary.name ?? ""}
        check={(name) => (isBlank(name) ? text.blankName : undefined)}
        write={(name) => chat.update({ name })}
      />
      <WriteField
        label={text.addMembers}
        hint={text.membersHint}
        action={common.add}
        resting=""
        check={(names) => (parseNames(names).length === 0 ? text.noNames : undefined)}
        write={(names) => change("add", parseNames(names))}
      />
    </>
  );
}

export function GroupDetails({ chat, summary, onLeft }: { chat: Chat; summary: ChatSummary; onLeft: () => void }) {
  const { client, report } = useKit();
  const text = useText().details;
  const { countMembers } = useLanguage();
  const { shown, count, isLarge, isLoading, error, showMore, change } = useMemberList(chat, summary);
  const [isLeaving, setLeaving] = useState(false);
  const leave = () => {
    report(chat.leave());
    onLeft();
  };
  return (
    <>
      {client.user === summary.owner && <OwnerFields chat={chat} summary={summary} change={change} />}
      <section tabIndex={-1}>
        <div class="row">
          <h3 class="section-title grow">{count > 0 ? countMembers(count) : text.members}</h3>
          {summary.pending?.includes("update") && <Pending label={text.updating} />}
        </div>
        <ul class="people">
          {shown.map(({ user, pending }, index) => (
            <MemberRow
              key={user}
              chat={chat}
              user={user}
              pending={pending}
              owner={summary.owner}
              watched={index < FIRST_MEMBERS}
              change={change}
            />
          ))}
        </ul>
        {showMore && (
          <button type="button" class="link-button" aria-busy={isLoading} onClick={showMore}>
            {isLarge ? text.showMore : text.showAll}
          </button>
        )}
        {error && (
          <p class="error-text" role="alert">
            {error}
          </p>
        )}
      </section>
      <button type="button" class="button caution" onClick={() => setLeaving(true)}>
        <LogOut />
        {text.leave}
      </button>
      {isLeaving && (
        <Confirm
          question={text.leaveQuestion}
          detail={text.leaveDetail}
          action={text.leave}
          onConfirm={leave}
          onClose={() => setLeaving(false)}
        />
      )}
    </>
  );
}
