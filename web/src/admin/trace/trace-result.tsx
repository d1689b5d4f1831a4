import { Banner } from "bida-ui/controls/banner.tsx";
import { Placeholder } from "bida-ui/controls/placeholder.tsx";
import { Info, SearchX } from "lucide-preact";
import { hasCode } from "../api/http";
import { query } from "../api/requests";
import { usePaged } from "../api/use-paged";
import { ChatLink } from "../chat/chat-link";
import { chatRefOf } from "../chat/chat-ref";
import { t } from "../i18n";
import { Listing } from "../parts/states";
import { Fact, Moment } from "../parts/values";
import { UserLink } from "../people/user-link";
import { Timeline } from "./timeline";

export function TraceResult({ from, id, user }: { from: string; id: string; user?: string }) {
  const text = t().trace;
  const paged = usePaged(
    (paging, signal) => query("trace", { from, id, user, times: true, ...paging }, signal),
    ({ recipients }) => recipients,
  );
  const { answer: trace, items: recipients, error } = paged;
  if (!trace && hasCode(error, "not_found")) {
    return (
      <Placeholder icon={SearchX} {...text.notFound} alert>
        <p class="hint">
          {text.serverSays} <span lang="en">{error.message}</span>
        </p>
      </Placeholder>
    );
  }
  const delivered = recipients.filter((one) => one.delivered).length;
  const read = recipients.filter((one) => one.read).length;
  return (
    <>
      {trace?.deleted && <Banner icon={Info}>{text.deleted}</Banner>}
      {trace?.recalled && <Banner icon={Info}>{text.recalled}</Banner>}
      {trace && (
        <dl class="panel facts across">
          <Fact label={text.message}>
            <ChatLink chatRef={chatRefOf(trace.chat, from)} seq={trace.seq} />
          </Fact>
          <Fact label={text.sender}>
            <UserLink user={from} />
          </Fact>
          <Fact label={text.steps.stored}>
            <Moment atMs={trace.at} />
          </Fact>
          <Fact label={paged.hasMore ? text.recipientsSoFar : text.recipients}>
            {recipients.length > 0 && text.tally(recipients.length, delivered, read)}
          </Fact>
        </dl>
      )}
      <Listing
        paged={paged}
        empty={!trace?.deleted && <p class="panel note">{user ? text.notRecipient : text.nobody}</p>}
      >
        <ul class="panel recipients">
          {trace && recipients.map((one) => <Timeline key={one.user} recipient={one} storedAtMs={trace.at} />)}
        </ul>
      </Listing>
    </>
  );
}
