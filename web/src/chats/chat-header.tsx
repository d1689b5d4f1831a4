import type { Chat } from "bida";
import { ChevronLeft, Info } from "lucide-preact";
import { useState } from "preact/hooks";
import { useClient, useLive } from "../app/client";
import { HOME_LINK } from "../app/route";
import { t } from "../i18n";
import { Avatar } from "../ui/avatar";
import { IconButton } from "../ui/controls";
import { ChatDetails } from "./chat-details";
import { peerOf, titleOf } from "./names";
import { usePresence } from "./use-presence";

function Subtitle({ chat, online }: { chat: Chat; online?: boolean }) {
  const isGroup = peerOf(chat.id) === undefined;
  const typists = useLive(chat.typing);
  const members = useLive(isGroup ? chat.members : undefined);
  const text = t().conversation;
  if (typists.length > 0) return <span class="lively">{isGroup ? text.typists([...typists]) : text.typing}</span>;
  if (members?.length) return <>{t().details.memberCount(members.length)}</>;
  return online === undefined ? null : <>{online ? text.online : text.away}</>;
}

export function ChatHeader({ chat }: { chat: Chat }) {
  const summary = useLive(chat.summary);
  const peer = peerOf(chat.id);
  const online = usePresence(peer);
  const title = titleOf(chat.id, summary, useClient().user);
  const [showDetails, setShowDetails] = useState(false);
  return (
    <div class="bar">
      <a class="icon-button back" href={HOME_LINK} aria-label={t().chats.back}>
        <ChevronLeft />
      </a>
      <Avatar name={peer ?? title} group={peer === undefined} online={online} />
      <div class="grow">
        <h2 class="one-line" tabIndex={-1}>
          <bdi>{title}</bdi>
        </h2>
        <p class="hint one-line">
          <Subtitle chat={chat} online={online} />
        </p>
      </div>
      <IconButton icon={Info} label={t().conversation.details} onClick={() => setShowDetails(true)} />
      {showDetails && <ChatDetails chat={chat} title={title} onClose={() => setShowDetails(false)} />}
    </div>
  );
}
