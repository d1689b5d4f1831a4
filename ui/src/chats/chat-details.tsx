import type { Chat } from "bida";
import { useContext } from "preact/hooks";
import { Refusals } from "../banners/refusals";
import { Switch } from "../controls/controls";
import { Dialog } from "../controls/dialog";
import { Pending } from "../controls/pending";
import { useText } from "../i18n";
import { useKit, useLive } from "../kit";
import { usePendingBlocks } from "./blocks";
import { GroupDetails } from "./group-details";
import { peerOf } from "./names";
import { NavigationContext } from "./navigation";

function BlockSwitch({ user }: { user: string }) {
  const { client, report } = useKit();
  const text = useText().details;
  const blocked = useLive(client.blocks).includes(user);
  const isPending = usePendingBlocks(client).includes(user);
  return (
    <Switch
      label={text.block}
      detail={text.blockDetail}
      on={blocked}
      mark={isPending && <Pending />}
      onChange={(on) => report(client.block(user, on))}
    />
  );
}

export function ChatDetails({ chat, title, onClose }: { chat: Chat; title: string; onClose: () => void }) {
  const { client, report } = useKit();
  const text = useText();
  const navigation = useContext(NavigationContext);
  const summary = useLive(chat.summary);
  const peer = peerOf(chat.id);
  const isLeaving = summary?.pending?.includes("leave");
  const membership = summary && !summary.outside && !isLeaving ? summary : undefined;
  const onLeft = () => {
    onClose();
    navigation?.open(undefined);
  };
  return (
    <Dialog title={title} onClose={onClose}>
      {membership && (
        <Switch
          label={text.details.mute}
          detail={text.details.muteDetail}
          on={membership.muted}
          mark={membership.pending?.includes("mute") && <Pending />}
          onChange={(on) => report(chat.mute(on))}
        />
      )}
      {peer !== undefined && peer !== client.user && <BlockSwitch user={peer} />}
      {peer === undefined && membership && <GroupDetails chat={chat} summary={membership} onLeft={onLeft} />}
      {peer === undefined && !membership && (
        <p>{isLeaving ? text.conversation.leaving : text.conversation.notMember}</p>
      )}
      <div class="banners" aria-live="polite">
        <Refusals chat={chat.id} />
      </div>
    </Dialog>
  );
}
