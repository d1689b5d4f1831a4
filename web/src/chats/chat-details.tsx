import type { Chat } from "bida";
import { report, useClient, useLive } from "../app/client";
import { t } from "../i18n";
import { Switch } from "../ui/controls";
import { Dialog } from "../ui/dialog";
import { GroupDetails } from "./group-details";
import { peerOf } from "./names";

function BlockSwitch({ user }: { user: string }) {
  const client = useClient();
  const blocked = useLive(client.blocks).includes(user);
  const text = t().details;
  return (
    <Switch
      label={text.block}
      detail={text.blockDetail}
      on={blocked}
      onChange={(on) => report(client.block(user, on))}
    />
  );
}

export function ChatDetails({ chat, title, onClose }: { chat: Chat; title: string; onClose: () => void }) {
  const client = useClient();
  const summary = useLive(chat.summary);
  const waiting = useLive(client.outbox).some(({ request }) => request.type !== "send" && request.type !== "read");
  const { state } = useLive(client.status);
  const peer = peerOf(chat.id);
  const text = t().details;
  return (
    <Dialog title={title} onClose={onClose}>
      {waiting && state !== "online" && (
        <p class="banner" role="status">
          {text.queued}
        </p>
      )}
      {summary && (
        <Switch
          label={text.mute}
          detail={text.muteDetail}
          on={summary.muted}
          onChange={(on) => report(chat.mute(on))}
        />
      )}
      {peer !== undefined && peer !== client.user && <BlockSwitch user={peer} />}
      {peer === undefined &&
        (summary ? <GroupDetails chat={chat} summary={summary} /> : <p>{t().conversation.notMember}</p>)}
    </Dialog>
  );
}
