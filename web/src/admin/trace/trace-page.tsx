import { Field, Form } from "bida-ui/controls/controls.tsx";
import { Placeholder } from "bida-ui/controls/placeholder.tsx";
import { Route as TraceIcon, Search } from "lucide-preact";
import { useState } from "preact/hooks";
import { t } from "../i18n";
import { Page } from "../parts/page";
import { useField } from "../parts/use-field";
import { goTo, linkTo, type TraceQuestion } from "../route";
import { TraceResult } from "./trace-result";

export function TracePage(asked: TraceQuestion) {
  const text = t().trace;
  const [from, id, user] = [useField(asked.from), useField(asked.id), useField(asked.user)];
  const [repeats, setRepeats] = useState(0);
  const address = linkTo({ page: "trace", from: asked.from, id: asked.id, user: asked.user });
  const submit = () => {
    const next = { page: "trace", from: from.value.trim(), id: id.value.trim(), user: user.value.trim() } as const;
    if (linkTo(next) === address) setRepeats(repeats + 1);
    else goTo(next);
  };
  return (
    <Page title={text.title} detail={text.detail}>
      <Form class="trace-form" onSubmit={submit}>
        <Field label={text.from} required {...from} />
        <Field label={text.id} required {...id} />
        <Field label={text.user} {...user} />
        <button class="button primary">
          <Search />
          {text.submit}
        </button>
      </Form>
      {asked.from !== undefined && asked.id !== undefined ? (
        <TraceResult key={`${address} ${repeats}`} from={asked.from} id={asked.id} user={asked.user} />
      ) : (
        <Placeholder icon={TraceIcon} {...text.start} />
      )}
    </Page>
  );
}
