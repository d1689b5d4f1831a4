import { DELETED_USER } from "bida-ui/people/person.ts";
import { Check, MessagesSquare } from "lucide-preact";
import { hasCode } from "../api/http";
import type { Report, EarlierVersion } from "../api/protocol";
import { write } from "../api/requests";
import { ChatLink } from "../chat/chat-link";
import { chatRefOf } from "../chat/chat-ref";
import { MessageContent } from "../chat/content";
import { Message } from "../chat/message";
import { RecallAction } from "../chat/recall-action";
import { t } from "../i18n";
import { Action } from "../parts/action";
import { Fact, Moment, Tag } from "../parts/values";
import { BanAction } from "../people/ban-action";
import { UserLink } from "../people/user-link";
import { linkTo } from "../route";

interface Props {
  report: Report;
  onRecalled: () => void;
  onBanChanged: (isBanned: boolean) => void;
  onClosed: () => void;
}

function Versions({ versions }: { versions: EarlierVersion[] }) {
  const text = t().reports;
  return (
    <ol class="versions" aria-label={text.versions}>
      {versions.map((version) => (
        <li key={version.rev}>
          <p class="hint">
            {text.version(version.rev)} {version.truncated && <Tag tone="warning">{text.truncated}</Tag>}
          </p>
          <MessageContent content={version} />
        </li>
      ))}
    </ol>
  );
}

function CloseAction({ report, onClosed }: { report: string; onClosed: () => void }) {
  const text = t().reports.close;
  const act = async () => {
    try {
      await write("report.close", { report });
    } catch (error) {
      // A colleague has closed it first.
      if (!hasCode(error, "not_found")) throw error;
    }
    onClosed();
    return text.done;
  };
  return <Action icon={Check} label={text.action} class="button primary" confirm={text} act={act} />;
}

export function ReportCard({ report, onRecalled, onBanChanged, onClosed }: Props) {
  const text = t().reports;
  const { at, by, reason, message, versions = [], erased, banned = false } = report;
  const chatRef = chatRefOf(report.chat, by);
  return (
    <li class="panel report" tabIndex={-1}>
      <div class="evidence">
        <div class="evidence-title">
          <h2>{text.copy}</h2>
          {erased && <Tag tone="warning">{text.erased}</Tag>}
          {banned && <Tag tone="severe">{text.banned}</Tag>}
        </div>
        <Message chatRef={chatRef} message={message} />
        {versions.length > 0 && <Versions versions={versions} />}
      </div>
      <dl class="facts">
        <Fact label={text.reason}>
          {reason ? <span class="text reason">{reason}</span> : <span class="soft">{text.noReason}</span>}
        </Fact>
        <Fact label={text.by}>
          <UserLink user={by} />
        </Fact>
        <Fact label={text.at}>
          <Moment atMs={at} />
        </Fact>
        <Fact label={text.sentAt}>
          <Moment atMs={message.at} />
        </Fact>
        <Fact label={t().chat.title}>
          <ChatLink chatRef={chatRef} />
        </Fact>
      </dl>
      <div class="button-row">
        <a class="button" href={linkTo({ page: "chat", ...chatRef, seq: message.seq })}>
          <MessagesSquare />
          {text.context}
        </a>
        {!erased && <RecallAction class="button caution" chatRef={chatRef} message={message} onDone={onRecalled} />}
        {message.from !== DELETED_USER && (
          <BanAction label={text.ban} user={message.from} isBanned={banned} onChange={onBanChanged} />
        )}
        <CloseAction report={report.report} onClosed={onClosed} />
      </div>
    </li>
  );
}
