import { useState } from "preact/hooks";
import { t } from "../i18n";
import { formats } from "../i18n/formats";
import { SILENCE_MS } from "./nodes";
import { areaPath, ceilingOf, HEIGHT, linePath, runsOf, WIDTH } from "./plot";
import { KEPT_MS, type Figures, type Reading } from "./readings";

/** The time axis grows by these steps, up to all that is kept. */
const SPANS_MS = [30_000, 60_000, 120_000, 180_000, KEPT_MS];

export interface Scale {
  format(value: number): string;
  /** The axis reaches at least this, so that noise looks like noise. */
  least: number;
  isBinary?: boolean;
}

interface Props {
  title: string;
  /** The first is the chart's headline. */
  lines: (keyof Figures)[];
  scale: Scale;
  /** Stands in place of the plot while no line has a value. */
  empty: string;
  readings: Reading[];
}

/** A few figures over time. The legend has their latest values, or those under the pointer. */
export function Chart({ title, lines, scale, empty, readings }: Props) {
  const text = t().overview;
  const [pointerX, setPointerX] = useState<number>();
  const endMs = readings.at(-1)?.atMs ?? 0;
  const spanMs = SPANS_MS.find((span) => span >= endMs - (readings[0]?.atMs ?? 0)) ?? KEPT_MS;
  const values = readings.flatMap(({ figures }) => lines.flatMap((line) => figures[line] ?? []));
  const top = ceilingOf(Math.max(scale.least, ...values), scale.isBinary ?? false);
  const xOf = ({ atMs }: Reading) => WIDTH * (1 - (endMs - atMs) / spanMs);
  const runsOfLine = (line: keyof Figures) => {
    const points = readings.map((reading) => {
      const value = reading.figures[line];
      return value === undefined ? undefined : { x: xOf(reading), y: HEIGHT * (1 - value / top) };
    });
    return runsOf(points, (WIDTH * SILENCE_MS) / spanMs);
  };
  const pointed = pointerX === undefined ? undefined : readings.find((reading) => xOf(reading) >= pointerX);
  const shown = (pointed ?? readings.at(-1))?.figures;
  const onPointerMove = ({ currentTarget, clientX }: PointerEvent) => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    setPointerX((WIDTH * (clientX - left)) / width);
  };

  return (
    <section class="panel chart">
      <h2>{title}</h2>
      {values.length === 0 ? (
        <p class="no-plot hint">{empty}</p>
      ) : (
        <>
          <dl class="legend">
            {lines.map((line, index) => (
              <div key={line} class={`line-${index}`}>
                <dt>{text.figures[line]}</dt>
                <dd>{shown?.[line] === undefined ? "–" : scale.format(shown[line])}</dd>
              </div>
            ))}
          </dl>
          <p class="axis" aria-hidden="true">
            {scale.format(top)}
          </p>
          <svg
            viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
            preserveAspectRatio="none"
            role="img"
            aria-label={text.plot(formats().duration(spanMs), scale.format(Math.max(...values)))}
            onPointerMove={onPointerMove}
            onPointerLeave={() => setPointerX(undefined)}
          >
            <path class="grid" d={[0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${WIDTH}`).join("")} />
            {lines
              .map((line, index) => (
                <g key={line} class={`line-${index}`}>
                  {index === 0 && <path class="area" d={areaPath(runsOfLine(line))} />}
                  <path class="line" d={linePath(runsOfLine(line))} />
                </g>
              ))
              .reverse()}
            {pointed && <path class="cursor" d={`M${xOf(pointed)} 0V${HEIGHT}`} />}
          </svg>
          <p class="axis" aria-hidden="true">
            <span>{text.ago(formats().duration(spanMs))}</span>
            <span>{formats().clock(pointed?.atMs ?? endMs)}</span>
          </p>
        </>
      )}
    </section>
  );
}
