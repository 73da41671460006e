import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { count } from "../format.ts";

const HEIGHT = 200;

export interface Line {
  label: string;
  tone: "good" | "bad";
  /** One figure a second, oldest first. */
  values: number[];
}

const colour = (name: string) => () => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const ago = (seconds: number): string => (seconds === 0 ? "now" : `${-seconds} s ago`);

function options(lines: Line[]): uPlot.Options {
  const axis = {
    stroke: colour("muted"),
    font: `12px ${getComputedStyle(document.body).fontFamily}`,
    ticks: { show: false },
  };
  const compact = (value: number) => value.toLocaleString("en", { notation: "compact" });
  const wholeSteps = Array.from({ length: 16 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();
  return {
    width: 280,
    height: HEIGHT,
    padding: [12, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    scales: { x: { time: false }, y: { range: (_, __, max) => [0, Math.max(4, max * 1.1)] } },
    axes: [
      { ...axis, size: 28, space: 80, incrs: [30, 60, 120], grid: { show: false }, values: (_, all) => all.map(ago) },
      {
        ...axis,
        size: 44,
        incrs: wholeSteps,
        grid: { stroke: colour("line"), width: 1 },
        values: (_, all) => all.map(compact),
      },
    ],
    series: [
      {},
      ...lines.map(({ tone }) => ({
        stroke: colour(tone),
        fill: colour(`${tone}-wash`),
        width: 1.5,
        points: { show: false },
      })),
    ],
  };
}

/** A red line along the axis would look like trouble, so a `bad` line is drawn only around its figures. */
const pointsOf = ({ tone, values }: Line): (number | null)[] =>
  values.map((value, index) => (tone === "good" || value || values[index - 1] || values[index + 1] ? value : null));

function describe({ label, values }: Line, pointedAt: number | null | undefined): string {
  if (typeof pointedAt === "number")
    return `${label} ${ago(pointedAt + 1 - values.length)}: ${count(values[pointedAt] ?? 0)}`;
  const total = values.reduce((sum, value) => sum + value, 0);
  return `${label} in the last ${values.length} seconds: ${count(total)}. Busiest second: ${count(Math.max(0, ...values))}.`;
}

/** A chart of the last few minutes. Its caption says the same in words, and follows the pointer. */
export function SecondsChart({ lines }: { lines: Line[] }) {
  const canvas = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const [pointedAt, setPointedAt] = useState<number | null | undefined>(null);

  useLayoutEffect(() => {
    const holder = canvas.current;
    if (!holder) return;
    const hooks = { setCursor: [({ cursor }: uPlot) => setPointedAt(cursor.idx)] };
    const made = new uPlot({ ...options(lines), hooks }, [[], ...lines.map(() => [])], holder);
    plot.current = made;
    const sizes = new ResizeObserver(() => made.setSize({ width: holder.clientWidth, height: HEIGHT }));
    sizes.observe(holder);
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.onchange = () => made.redraw(false);
    return () => {
      scheme.onchange = null;
      sizes.disconnect();
      made.destroy();
    };
  }, []);

  useLayoutEffect(() => {
    const seconds = lines[0]?.values.map((_, index, all) => index + 1 - all.length) ?? [];
    plot.current?.setData([seconds, ...lines.map(pointsOf)]);
  }, [lines]);

  return (
    <figure>
      <div ref={canvas} class="chart" aria-hidden="true" />
      <figcaption>
        {lines.map((line) => (
          <span key={line.label} class={`dotted ${line.tone}`}>
            {describe(line, pointedAt)}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
