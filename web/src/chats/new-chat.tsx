import type { Chat } from "bida";
import { useRef, useState } from "preact/hooks";
import { useClient } from "../app/client";
import { chatLink, navigate } from "../app/route";
import { describeError, t } from "../i18n";
import { Field, Form, Switch } from "../ui/controls";
import { Dialog } from "../ui/dialog";
import { showToast } from "../ui/toast";
import { directChat, isId, parseNames } from "./names";

export function NewChat({ onClose }: { onClose: () => void }) {
  const { limits } = useClient();
  const [name, setName] = useState("");
  const [error, setError] = useState<string>();
  const text = t().chats;
  const start = () => {
    if (!isId(name.trim(), limits)) return setError(text.badId(limits.idBytes));
    onClose();
    navigate(chatLink(directChat(name.trim())));
  };
  return (
    <Dialog title={text.newChat} onClose={onClose}>
      <Form onSubmit={start}>
        <Field
          label={text.recipient}
          error={error}
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
          required
          autofocus
        />
        <button class="button primary">{text.start}</button>
      </Form>
    </Dialog>
  );
}

/** A new group is listed by its first event, which follows the server's answer. */
async function listed(chat: Chat): Promise<void> {
  let unsubscribe = () => {};
  await new Promise((resolve) => {
    unsubscribe = chat.summary.subscribe((summary) => summary && resolve(summary));
  });
  unsubscribe();
}

export function NewGroup({ onClose }: { onClose: () => void }) {
  const client = useClient();
  const [name, setName] = useState("");
  const [members, setMembers] = useState("");
  const [shareHistory, setShareHistory] = useState(true);
  const [error, setError] = useState<string>();
  const creating = useRef(false);
  const text = t().details;

  const create = async () => {
    const history = shareHistory ? "all" : "joined";
    const queued = await client.createGroup({ name: name.trim(), members: parseNames(members), history });
    if (client.status.get().state === "online") {
      await queued.stored.catch(async (refusal: unknown) => {
        await client.discard(queued.id);
        throw refusal;
      });
      await listed(client.chat(queued.chat));
      navigate(chatLink(queued.chat));
    } else {
      showToast(text.queued);
    }
    onClose();
  };
  const submit = async () => {
    if (creating.current) return;
    creating.current = true;
    await create().catch((failure: unknown) => setError(describeError(failure)));
    creating.current = false;
  };

  return (
    <Dialog title={t().chats.newGroup} onClose={onClose}>
      <Form onSubmit={submit}>
        <Field
          label={text.groupName}
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
          required
          autofocus
        />
        <Field
          label={text.members}
          hint={text.membersHint}
          value={members}
          onInput={(event) => setMembers(event.currentTarget.value)}
        />
        <Switch label={text.shareHistory} on={shareHistory} onChange={setShareHistory} />
        {error && (
          <p class="error-text" role="alert">
            {error}
          </p>
        )}
        <button class="button primary">{text.create}</button>
      </Form>
    </Dialog>
  );
}
