import { Banner } from "bida-ui/controls/banner.tsx";
import { useLanguage } from "bida-ui/i18n/index.ts";
import { TriangleAlert, Unplug } from "lucide-preact";
import { t } from "../i18n";
import { formats } from "../i18n/formats";
import { Page, Section } from "../parts/page";
import { Loading } from "../parts/states";
import { Id } from "../parts/values";
import { Chart, type Scale } from "./chart";
import { NodeTable } from "./node-table";
import { problemsOf, SEVERE } from "./problems";
import type { Figures, Reading } from "./readings";
import { useOverview } from "./use-overview";

function Charts({ readings }: { readings: Reading[] }) {
  const { charts } = t().overview;
  const { formatBytes } = useLanguage();
  const count: Scale = { format: formats().count, least: 5 };
  const rate: Scale = { format: formats().rate, least: 1 };
  const time: Scale = { format: (seconds) => formats().duration(seconds * 1000), least: 0.001 };
  const bytes: Scale = { format: formatBytes, least: 1, isBinary: true };
  const chart = (name: keyof typeof charts, scale: Scale, ...lines: (keyof Figures)[]) => (
    <Chart {...charts[name]} scale={scale} lines={lines} readings={readings} />
  );
  return (
    <div class="charts">
      {chart("connections", count, "webSockets", "sockets")}
      {chart("messages", rate, "messages", "events")}
      {chart("commits", time, "commitMedian", "commitTail")}
      {chart("deliveries", time, "deliveryMedian", "deliveryTail")}
      {chart("requests", rate, "answered", "refused")}
      {chart("webhooks", count, "webhooks")}
      {chart("search", { ...time, least: 1 }, "searchLag")}
      {chart("disk", bytes, "diskFree", "diskReserve")}
    </div>
  );
}

export function OverviewPage() {
  const text = t().overview;
  const { nodes, readings, isStale } = useOverview();
  const problems = nodes.flatMap((node) => problemsOf(node).map((problem) => ({ node: node.node, problem })));
  return (
    <Page class="wide" title={text.title} detail={text.detail}>
      <div class="alerts" role="status">
        {isStale && (
          <Banner icon={Unplug} severe>
            {text.stale}
          </Banner>
        )}
        {problems.map(({ node, problem }) => (
          <Banner key={`${node} ${problem}`} icon={TriangleAlert} severe={SEVERE.includes(problem)}>
            <Id>{node}</Id> {text.problems[problem]}
          </Banner>
        ))}
      </div>
      {readings.length > 0 ? (
        <>
          <Charts readings={readings} />
          <Section title={text.nodes}>
            <NodeTable nodes={nodes} />
          </Section>
        </>
      ) : (
        !isStale && <Loading />
      )}
    </Page>
  );
}
