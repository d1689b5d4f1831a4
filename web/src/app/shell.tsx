import { MessagesSquare, Settings as SettingsIcon, SquarePen, UsersRound } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { ChatHeader } from "../chats/chat-header";
import { ChatList } from "../chats/chat-list";
import { isChatId } from "../chats/names";
import { NewChat, NewGroup } from "../chats/new-chat";
import { Conversation } from "../conversation/conversation";
import { t } from "../i18n";
import { Avatar } from "../ui/avatar";
import { IconButton } from "../ui/controls";
import { Banners } from "./banners";
import { useClient, useLive } from "./client";
import { BreakItPromo, Logo } from "./parts";
import { Settings } from "./settings";

const APP_NAME = "Bida";
const DIALOGS = { newChat: NewChat, newGroup: NewGroup, settings: Settings };

function useUnreadInTitle(): void {
  const unread = useLive(useClient().unread);
  useEffect(() => {
    if (unread > 0) document.title = `(${unread}) ${APP_NAME}`;
    return () => {
      document.title = APP_NAME;
    };
  }, [unread]);
}

function Account({ onSettings }: { onSettings: () => void }) {
  const client = useClient();
  const { state } = useLive(client.status);
  return (
    <div class="bar account row">
      <Avatar name={client.user} size="small" online={state === "online"} />
      <div class="grow">
        <strong class="one-line">
          <bdi>{client.user}</bdi>
        </strong>
        <span class="hint one-line">{t().connection[state === "stopped" ? "offline" : state]}</span>
      </div>
      <IconButton icon={SettingsIcon} label={t().settings.title} onClick={onSettings} />
    </div>
  );
}

/** The signed-in page: banners, the chat list and the open chat. */
export function Shell({ chat: chatId, onReopen }: { chat?: string; onReopen: () => void }) {
  const client = useClient();
  const [dialog, setDialog] = useState<keyof typeof DIALOGS>();
  const OpenDialog = dialog && DIALOGS[dialog];
  const chat = chatId !== undefined && isChatId(chatId, client.limits) ? client.chat(chatId) : undefined;
  const text = t().chats;
  useUnreadInTitle();

  return (
    <div class="shell">
      <header>
        <h1 class="visually-hidden">{APP_NAME}</h1>
        <Banners onReopen={onReopen} />
      </header>
      <div class="panes" data-chat-open={chat && true}>
        <nav class="sidebar" aria-label={text.title}>
          <div class="bar">
            <span class="brand grow">
              <Logo sizePx={28} />
              {APP_NAME}
            </span>
            <IconButton icon={UsersRound} label={text.newGroup} onClick={() => setDialog("newGroup")} />
            <IconButton icon={SquarePen} label={text.newChat} onClick={() => setDialog("newChat")} />
          </div>
          <ChatList current={chat?.id} />
          <BreakItPromo />
          <Account onSettings={() => setDialog("settings")} />
        </nav>
        <main>
          {chat ? (
            <Conversation key={chat.id} chat={chat} takeFocus>
              <ChatHeader chat={chat} />
            </Conversation>
          ) : (
            <div class="placeholder">
              <MessagesSquare />
              <h2>{text.pick}</h2>
              <p>{text.pickDetail}</p>
              <button type="button" class="button primary" onClick={() => setDialog("newChat")}>
                {text.newChat}
              </button>
            </div>
          )}
        </main>
      </div>
      {OpenDialog && <OpenDialog onClose={() => setDialog(undefined)} />}
    </div>
  );
}
