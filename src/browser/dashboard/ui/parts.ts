// The pieces that only show something.
import { count } from "../format.ts";
import { type Child, el } from "./dom.ts";

export type Tone = "good" | "warn" | "bad" | "plain";

export const card = (title: Child, ...content: Child[]): HTMLElement =>
  el("section", { className: "card" }, el("h2", {}, title), ...content);

export const columns = (...cards: Child[]): HTMLElement => el("div", { className: "columns" }, ...cards);

export const badge = (label: string, tone: Tone): HTMLElement => el("span", { className: `badge ${tone}` }, label);

export const note = (...content: Child[]): HTMLElement => el("p", { className: "note" }, ...content);

export const code = (text: string): HTMLElement => el("code", {}, text);

/** Says that there is nothing, and what to do about it. */
export const empty = (headline: string, ...advice: Child[]): HTMLElement =>
  el("div", { className: "empty" }, el("strong", {}, headline), el("p", {}, ...advice));

type Figure = [label: string, value: Child, hint?: Child];

const term = ([label, value, hint]: Figure) =>
  el("div", {}, el("dt", {}, label), el("dd", {}, value, hint && el("small", {}, hint)));

/** A row of headline figures. */
export const stats = (...figures: Figure[]): HTMLElement => el("dl", { className: "stats" }, ...figures.map(term));

/** Lesser figures, inside a card. */
export const facts = (...figures: Figure[]): HTMLElement => el("dl", { className: "facts" }, ...figures.map(term));

/** A bar that repeats a figure given beside it. */
export function bar(part: number, whole: number, tone: Tone = "good"): HTMLElement {
  const filled = el("span", { className: tone });
  filled.style.width = `${whole > 0 ? Math.min(100, Math.max(0, (100 * part) / whole)) : 0}%`;
  return el("span", { className: "bar", ariaHidden: "true" }, filled);
}

export type Column<Row> = [heading: string, cell: (row: Row) => Child | number, kind?: "number" | "share"];

/** The first column names each row. A table too wide for the screen scrolls, by keyboard too. */
export function table<Row>(label: string, rows: Row[], ...layout: Column<Row>[]): HTMLElement {
  const head = layout.map(([heading, , className = ""]) => el("th", { scope: "col", className }, heading));
  const line = (row: Row) =>
    layout.map(([, cell, className = ""], index) => {
      const value = cell(row);
      const content = typeof value === "number" ? count(value) : value;
      return index === 0 ? el("th", { scope: "row" }, content) : el("td", { className }, content);
    });
  const body = el("tbody", {}, ...rows.map((row) => el("tr", {}, ...line(row))));
  return el(
    "div",
    { className: "table" },
    el("table", { ariaLabel: label }, el("thead", {}, el("tr", {}, ...head)), body),
  );
}
