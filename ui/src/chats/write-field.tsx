import type { Queued } from "bida";
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { Field, Form } from "../controls/controls";
import { useIsMounted } from "../controls/use-is-mounted";
import { useLanguage } from "../i18n";
import { useKit } from "../kit";

interface Props {
  label: string;
  hint?: ComponentChildren;
  action: string;
  /** What the field holds until the user types, and again once the write has gone through. */
  resting: string;
  /** What is wrong with a value, if anything. */
  check: (value: string) => string | undefined;
  write: (value: string) => Promise<Queued>;
}

/** A field that makes one write. A refusal stands by the field, with the text, for as long as the form is open. */
export function WriteField({ label, hint, action, resting, check, write }: Props) {
  const { client, report } = useKit();
  const { describe } = useLanguage();
  const [typed, setTyped] = useState<string>();
  const [error, setError] = useState<string>();
  const underWay = useRef(new Set<string>());
  const isMounted = useIsMounted();

  const submit = async (value: string) => {
    const clear = () => setTyped((now) => (now === value ? undefined : now));
    let queued: Queued | undefined;
    try {
      queued = await write(value.trim());
      if (client.status.get().state !== "online") clear();
      await queued.stored;
      clear();
    } catch (failure) {
      // Once the form has closed, the refusal stays in the outbox, and a banner tells of it.
      if (!isMounted()) return;
      if (queued) report(client.discard(queued.id));
      setTyped((now) => now ?? value);
      setError(describe(failure));
    }
  };
  const onSubmit = async () => {
    if (typed === undefined || underWay.current.has(typed)) return;
    const problem = check(typed);
    setError(problem);
    if (problem) return;
    underWay.current.add(typed);
    await submit(typed);
    underWay.current.delete(typed);
  };

  return (
    <Form class="field-row" onSubmit={onSubmit}>
      <Field
        label={label}
        hint={hint}
        error={error}
        value={typed ?? resting}
        onInput={(event) => setTyped(event.currentTarget.value)}
        required
      />
      <button class="button">{action}</button>
    </Form>
  );
}
