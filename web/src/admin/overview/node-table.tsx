import { useLanguage } from "bida-ui/i18n/index.ts";
import { t } from "../i18n";
import { formats } from "../i18n/formats";
import { Table } from "../parts/table";
import { Id, Tag } from "../parts/values";
import { timeOf, type NodeState } from "./nodes";
import { problemsOf, SEVERE } from "./problems";

function Status({ node, nowMs }: { node: NodeState; nowMs: number }) {
  const text = t().overview.status;
  const problems = problemsOf(node);
  if (node.isSilent) return <Tag tone="warning">{text.silent(formats().duration(nowMs - node.at))}</Tag>;
  if (problems.length === 0) return <Tag>{text.up}</Tag>;
  return <Tag tone={problems.some((one) => SEVERE.includes(one)) ? "severe" : "warning"}>{text.troubled}</Tag>;
}

function Row({ node, nowMs }: { node: NodeState; nowMs: number }) {
  const { formatBytes } = useLanguage();
  const { count, rate, percent, duration } = formats();
  const cell = (value: number | undefined, format: (value: number) => string) => (
    <td>{value === undefined || node.isSilent ? "–" : format(value)}</td>
  );
  const version = Object.keys(node.metrics).flatMap((name) => /^bida_build_info\{version="(.*)"/.exec(name)?.[1] ?? []);
  return (
    <tr>
      <th scope="row">
        <Id>{node.node}</Id>
      </th>
      <td>
        <Status node={node} nowMs={nowMs} />
      </td>
      {cell(node.metrics.bida_connections, count)}
      {cell(node.rates['bida_requests_total{result="ok"}'], rate)}
      {cell(node.rates.process_cpu_seconds_total, percent)}
      {cell(node.metrics.process_resident_memory_bytes, formatBytes)}
      {cell(node.metrics.process_start_time_seconds, (started) => duration(Math.max(0, node.at - started * 1000)))}
      <td>{version}</td>
    </tr>
  );
}

export function NodeTable({ nodes }: { nodes: NodeState[] }) {
  const text = t().overview;
  const byName = [...nodes].sort((a, b) => a.node.localeCompare(b.node));
  return (
    <Table label={text.nodes} columns={text.columns}>
      {byName.map((node) => (
        <Row key={node.node} node={node} nowMs={timeOf(nodes)} />
      ))}
    </Table>
  );
}
