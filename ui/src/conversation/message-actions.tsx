import { Ellipsis, Flag, Pencil, Pin, PinOff, Reply, SmilePlus, Trash2, type LucideIcon } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../controls/controls";
import { Dialog } from "../controls/dialog";
import { useText } from "../i18n";
import { canEdit, canRecall, type Commands, type NumberedMessage, type Rights } from "./commands";
import { Excerpt } from "./quote";

const QUICK_REACTIONS = ["👍", "❤️", "😂", "🎉", "😮", "🙏"];

interface Props {
  message: NumberedMessage;
  pinned: boolean;
  rights: Rights;
  commands: Commands;
}

function offersFor({
  message,
  pinned,
  rights,
}: Props): [name: "reply" | "edit" | "pin" | "unpin" | "recall" | "report", icon: LucideIcon][] {
  const offers: ReturnType<typeof offersFor> = rights.canWrite ? [["reply", Reply]] : [];
  if (rights.canWrite && canEdit(message)) offers.push(["edit", Pencil]);
  if (rights.canPin) offers.push(pinned ? ["unpin", PinOff] : ["pin", Pin]);
  if (canRecall(message, rights)) offers.push(["recall", Trash2]);
  if (rights.canReport && !message.mine && !message.system) offers.push(["report", Flag]);
  return offers;
}

/** Focuses the row before a control inside it goes away, so that a keyboard user keeps their place. */
function focusRow(event: Event): void {
  (event.currentTarget as HTMLElement).closest("li")?.focus({ preventScroll: true });
}

function EmojiChoices({ onPick }: { onPick: (event: Event, emoji?: string) => void }) {
  return (
    <>
      {QUICK_REACTIONS.map((emoji) => (
        <button
          key={emoji}
          type="button"
          class="icon-button emoji"
          onClick={(event) => onPick(event, emoji)}
          onKeyDown={(event) => event.key === "Escape" && onPick(event)}
        >
          {emoji}
        </button>
      ))}
    </>
  );
}

/**
 * The buttons beside a message. They stay within its row, in room that is kept for them, so they cover no other message.
 * Where that room is narrow, the styles leave only the button that opens the menu.
 */
export function Actions(props: Props) {
  const { message, commands } = props;
  const text = useText().message;
  const bar = useRef<HTMLDivElement>(null);
  const [isReacting, setReacting] = useState(false);
  useLayoutEffect(() => {
    if (isReacting) bar.current?.querySelector("button")?.focus();
  }, [isReacting]);
  const thenRun = (action: () => void) => (event: Event) => {
    focusRow(event);
    action();
  };
  const pick = (event: Event, emoji?: string) => {
    focusRow(event);
    setReacting(false);
    if (emoji) commands.toggleReaction(message, emoji);
  };
  return (
    <div class="actions-rail">
      <div ref={bar} class="actions" role="group" aria-label={text.actions}>
        {isReacting ? (
          <EmojiChoices onPick={pick} />
        ) : (
          <>
            <IconButton icon={SmilePlus} label={text.react} onClick={thenRun(() => setReacting(true))} />
            {offersFor(props).map(([name, icon]) => (
              <IconButton key={name} icon={icon} label={text[name]} onClick={thenRun(() => commands[name](message))} />
            ))}
          </>
        )}
      </div>
      <IconButton
        class="icon-button more"
        icon={Ellipsis}
        label={text.actions}
        onClick={thenRun(() => commands.showMenu(message))}
      />
    </div>
  );
}

export function ActionsMenu(props: Props & { onClose: () => void }) {
  const { message, commands, onClose } = props;
  const text = useText().message;
  const choose = (action: () => void) => {
    onClose();
    action();
  };
  return (
    <Dialog title={text.actions} onClose={onClose}>
      <Excerpt message={message} />
      <div class="emoji-row" role="group" aria-label={text.react}>
        <EmojiChoices onPick={(_event, emoji) => choose(() => emoji && commands.toggleReaction(message, emoji))} />
      </div>
      <div class="menu">
        {offersFor(props).map(([name, Icon]) => (
          <button key={name} type="button" class="row" onClick={() => choose(() => commands[name](message))}>
            <Icon />
            {text[name]}
          </button>
        ))}
      </div>
    </Dialog>
  );
}
