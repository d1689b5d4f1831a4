import type { Client } from "bida";
import { useRef, useState } from "preact/hooks";
import { Avatar } from "../controls/avatar";
import { Field, Form } from "../controls/controls";
import { Dialog } from "../controls/dialog";
import { useIsMounted } from "../controls/use-is-mounted";
import { useLanguage } from "../i18n";
import { useLive } from "../kit";
import { Identity } from "./identity";
import { isImageUrl, personOf, tidyName } from "./person";

/** Edits the user's own name and avatar. It closes once the change is in the outbox, and a banner tells of a refusal. */
export function ProfileDialog({ client, onClose }: { client: Client; onClose: () => void }) {
  const { text: strings, describe } = useLanguage();
  const text = strings.profile;
  const profile = useLive(client.profile(client.user));
  const { reason } = useLive(client.status);
  const [typed, setTyped] = useState<{ name?: string; avatar?: string }>({});
  const [errors, setErrors] = useState<{ avatar?: string; form?: string }>({});
  const isSaving = useRef(false);
  const isMounted = useIsMounted();
  const name = typed.name ?? profile?.name ?? "";
  const avatar = typed.avatar ?? profile?.avatar ?? "";
  // The preview takes the saved avatar, since each half-typed address would be a request to somewhere.
  const preview = personOf(client.user, { name, avatar: profile?.avatar });

  const save = async () => {
    if (!profile || isSaving.current) return;
    const address = avatar.trim() || undefined;
    // An avatar that the app has set is kept, whatever it is.
    if (address && address !== profile.avatar) {
      if (!isImageUrl(address)) return setErrors({ avatar: text.badAvatar });
      if (/^http:/i.test(address)) return setErrors({ avatar: text.insecureAvatar });
    }
    isSaving.current = true;
    try {
      await client.setProfile({ name: tidyName(name), avatar: address, data: profile.data });
      if (isMounted()) onClose();
    } catch (failure) {
      isSaving.current = false;
      setErrors({ form: describe(failure) });
    }
  };

  return (
    <Dialog title={text.title} onClose={onClose}>
      <div class="row">
        <Avatar {...preview} />
        <Identity person={preview} />
      </div>
      <Form onSubmit={save}>
        <Field
          label={text.name}
          hint={text.nameHint}
          dir="auto"
          value={name}
          onInput={(event) => setTyped({ ...typed, name: event.currentTarget.value })}
          autofocus
        />
        <Field
          label={text.avatar}
          hint={text.avatarHint}
          error={errors.avatar}
          dir="ltr"
          inputMode="url"
          value={avatar}
          onInput={(event) => setTyped({ ...typed, avatar: event.currentTarget.value })}
        />
        {errors.form && (
          <p class="error-text" role="alert">
            {errors.form}
          </p>
        )}
        {/* Saving replaces the whole profile, so it waits until `data` is known. */}
        {!profile && <p class="hint">{reason ? text.notLoaded : strings.common.loading}</p>}
        <button class="button primary" disabled={!profile}>
          {strings.common.save}
        </button>
      </Form>
    </Dialog>
  );
}
