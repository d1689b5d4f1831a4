import { Field, Form } from "bida-ui/controls/controls.tsx";
import { useState } from "preact/hooks";
import { LanguageChoice, Logo } from "../app/parts";
import { Failure } from "./api/http";
import { t } from "./i18n";
import { useTitle } from "./parts/page";
import { endedBy, signIn } from "./session";

function explain(code: string): string {
  const refused: Record<string, string> = { ...t().failures, ...t().signIn.refused };
  return refused[code] ?? t().signIn.refused.other;
}

export function SignIn() {
  const text = t().signIn;
  const [token, setToken] = useState("");
  const [refusal, setRefusal] = useState<string>();
  const [isChecking, setChecking] = useState(false);
  useTitle(text.submit);
  const submit = async () => {
    if (isChecking) return;
    setRefusal(undefined);
    setChecking(true);
    await signIn(token.trim()).catch((error: unknown) => setRefusal(error instanceof Failure ? error.code : "other"));
    setChecking(false);
  };
  return (
    <main class="sign-in">
      <div class="sign-in-card stack">
        <header>
          <Logo sizePx={56} />
          <h1>{text.title}</h1>
          <p class="soft">{text.tagline}</p>
        </header>
        {endedBy.value && (
          <p class="banner" role="alert">
            {text.ended(explain(endedBy.value))}
          </p>
        )}
        <Form onSubmit={submit}>
          <Field
            label={text.token}
            type="password"
            error={refusal && explain(refusal)}
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
            required
            autofocus
          />
          <button class="button primary">{isChecking ? text.checking : text.submit}</button>
        </Form>
        <p class="hint">
          {text.command} <code class="command">bida token NAME --support</code> {text.audited}
        </p>
      </div>
      <LanguageChoice />
    </main>
  );
}
