/** The small displays that many pages share. */

import type { JsonObject } from "bida";
import type { ComponentChildren } from "preact";
import { formats } from "../i18n/formats";

export function Moment({ atMs }: { atMs: number }) {
  const exact = new Date(atMs).toISOString();
  return (
    <time dateTime={exact} title={exact}>
      {formats().moment(atMs)}
    </time>
  );
}

export function Id({ children }: { children: string }) {
  return (
    <code class="id">
      <bdi>{children}</bdi>
    </code>
  );
}

export function Data({ data }: { data: JsonObject }) {
  return <pre class="json">{JSON.stringify(data, null, 2)}</pre>;
}

export function Tag({ tone = "", children }: { tone?: "" | "severe" | "warning" | "quiet"; children: string }) {
  return <span class={`tag ${tone}`}>{children}</span>;
}

/** One entry of a `<dl class="facts">`. Without a value it is left out. */
export function Fact({ label, children }: { label: string; children: ComponentChildren }) {
  if (children === undefined || children === false) return null;
  return (
    <div>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}
