import { RefreshCw } from "lucide-preact";
import type { ComponentType } from "preact";
import { useState } from "preact/hooks";
import { t } from "../i18n";
import { Page } from "./page";

/** A page with a button that loads its content afresh. */
export function Reloadable({
  title,
  detail,
  content: Content,
}: {
  title: string;
  detail: string;
  content: ComponentType;
}) {
  const [loads, setLoads] = useState(0);
  const refresh = (
    <button type="button" class="button" onClick={() => setLoads(loads + 1)}>
      <RefreshCw />
      {t().lists.refresh}
    </button>
  );
  return (
    <Page title={title} detail={detail} actions={refresh}>
      <Content key={loads} />
    </Page>
  );
}
