/** The geometry of a chart, in a box of `WIDTH` by `HEIGHT` that is stretched to fit. */

export const WIDTH = 300;
export const HEIGHT = 100;

export interface Point {
  x: number;
  y: number;
}

/** The top of an axis: the least of 1, 2, 5, 10 and so on that holds `highest`. Bytes count in powers of two. */
export function ceilingOf(highest: number, isBinary: boolean): number {
  if (isBinary) return 2 ** Math.ceil(Math.log2(highest));
  const magnitude = 10 ** Math.floor(Math.log10(highest));
  return magnitude * ([1, 2, 5].find((step) => step * magnitude >= highest) ?? 10);
}

/** Splits a line where a value is missing, or where its points are over `gapX` apart. */
export function runsOf(points: (Point | undefined)[], gapX: number): Point[][] {
  const runs: Point[][] = [];
  let previous: Point | undefined;
  for (const point of points) {
    if (point && previous && point.x - previous.x <= gapX) runs.at(-1)?.push(point);
    else if (point) runs.push([point]);
    previous = point;
  }
  return runs;
}

const spell = (run: Point[]) => run.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L");

/** `h0` makes a run of one point a dot. */
export function linePath(runs: Point[][]): string {
  return runs.map((run) => `M${spell(run)}h0`).join("");
}

export function areaPath(runs: Point[][]): string {
  return runs.map((run) => `M${spell(run)}V${HEIGHT}H${run[0]?.x.toFixed(1)}z`).join("");
}
