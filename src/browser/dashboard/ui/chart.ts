import uPlot from "uplot";
import { count } from "../format.ts";
import { el } from "./dom.ts";

const HEIGHT = 220;

const colour = (name: string) => () => getComputedStyle(document.body).getPropertyValue(name);
const ago = (seconds: number): string => (seconds === 0 ? "now" : `${-seconds} s ago`);

function options(unit: string, width: number): uPlot.Options {
  const axis = { stroke: colour("--muted"), font: "12px system-ui, sans-serif", ticks: { show: false } };
  const compact = (value: number) => value.toLocaleString("en", { notation: "compact" });
  const wholeSteps = Array.from({ length: 16 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();
  return {
    width,
    height: HEIGHT,
    padding: [12, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    scales: { x: { time: false }, y: { range: (_, __, max) => [0, Math.max(4, max * 1.1)] } },
    axes: [
      { ...axis, size: 28, space: 64, incrs: [30, 60, 120], grid: { show: false }, values: (_, all) => all.map(ago) },
      {
        ...axis,
        size: 44,
        incrs: wholeSteps,
        grid: { stroke: colour("--line"), width: 1 },
        values: (_, all) => all.map(compact),
      },
    ],
    series: [
      {},
      { label: unit, stroke: colour("--accent"), fill: colour("--accent-wash"), width: 1.5, points: { show: false } },
    ],
  };
}

/** A chart of one figure a second, oldest first. Its caption says the same in words, and follows the pointer. */
export function secondsChart(unit: string): (series: number[]) => HTMLElement {
  const canvas = el("div", { className: "chart", ariaHidden: "true" });
  const caption = el("figcaption");
  const figure = el("figure", {}, canvas, caption);
  const plot = new uPlot({ ...options(unit, 300), hooks: { setCursor: [describe] } }, [[], []], canvas);
  new ResizeObserver(
    () => canvas.clientWidth > 0 && plot.setSize({ width: canvas.clientWidth, height: HEIGHT }),
  ).observe(canvas);

  function describe({ cursor: { idx }, data: [, values = []] }: uPlot): void {
    const series = values as number[];
    const total = series.reduce((sum, value) => sum + value, 0);
    caption.textContent =
      typeof idx === "number"
        ? `${unit} ${ago(idx + 1 - series.length)}: ${count(series[idx] ?? 0)}`
        : `${unit} in the last ${series.length} seconds: ${count(total)}. Busiest second: ${count(Math.max(0, ...series))}.`;
  }

  const scheme = matchMedia("(prefers-color-scheme: dark)");
  const recolour = () => (figure.isConnected ? plot.redraw(false) : scheme.removeEventListener("change", recolour));
  scheme.addEventListener("change", recolour);

  return (series) => {
    plot.setData([series.map((_, index) => index + 1 - series.length), series]);
    describe(plot);
    return figure;
  };
}
