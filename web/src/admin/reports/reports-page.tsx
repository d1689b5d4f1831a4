import { Placeholder } from "bida-ui/controls/placeholder.tsx";
import { ShieldCheck } from "lucide-preact";
import type { Report } from "../api/protocol";
import { query } from "../api/requests";
import { usePaged } from "../api/use-paged";
import { t } from "../i18n";
import { Reloadable } from "../parts/reloadable";
import { Listing } from "../parts/states";
import { ReportCard } from "./report-card";

/** A sender never uses an id twice. */
function isSameMessage({ message: a }: Report, { message: b }: Report): boolean {
  return a.from === b.from && a.id === b.id && a.at === b.at;
}

function Reports() {
  const paged = usePaged(
    (paging, signal) => query("reports", paging, signal),
    ({ reports }) => reports,
  );
  // Several users may have reported one message, or one author.
  const mark = (matches: (report: Report) => boolean, change: Partial<Report>) =>
    paged.change((all) => all.map((one) => (matches(one) ? { ...one, ...change } : one)));
  return (
    <Listing paged={paged} empty={<Placeholder icon={ShieldCheck} {...t().reports.none} />}>
      <ol class="stack">
        {paged.items.map((report) => (
          <ReportCard
            key={report.report}
            report={report}
            onRecalled={() => mark((other) => isSameMessage(report, other), { erased: true })}
            onBanChanged={(banned) => mark((other) => other.message.from === report.message.from, { banned })}
            onClosed={() => paged.change((all) => all.filter((other) => other.report !== report.report))}
          />
        ))}
      </ol>
    </Listing>
  );
}

export function ReportsPage() {
  return <Reloadable title={t().reports.title} detail={t().reports.detail} content={Reports} />;
}
