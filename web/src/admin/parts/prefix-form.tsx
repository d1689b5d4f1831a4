import { Field, Form } from "bida-ui/controls/controls.tsx";
import { Search } from "lucide-preact";
import { t } from "../i18n";
import { goTo } from "../route";
import { useField } from "./use-field";

/** Finds on Enter and not on each key, since every search is an entry in the audit log. */
export function PrefixForm({ page, prefix }: { page: "users" | "groups"; prefix?: string }) {
  const field = useField(prefix);
  return (
    <Form class="field-row prefix-form" onSubmit={() => goTo({ page, prefix: field.value.trim() })}>
      <Field label={t()[page].prefix} type="search" {...field} />
      <button class="button primary">
        <Search />
        {t().lists.find}
      </button>
    </Form>
  );
}
