import { type Child, el, fill } from "./dom.ts";

export interface Live {
  element: HTMLElement;
  refresh(): Promise<void>;
}

const CONTROLS = "a, button, input, select, summary";
const nameOf = (control: Element): string | null => control.ariaLabel ?? control.textContent;

/** Redrawing must not throw a keyboard user back to the top, or move them to another row's button. */
function redraw(region: HTMLElement, content: Child[]): void {
  const focused = document.activeElement;
  const hadFocus = focused !== null && region.contains(focused);
  const scrolled = [...region.querySelectorAll(".table")].map(({ scrollLeft }) => scrollLeft);
  fill(region, ...content);
  for (const [index, table] of region.querySelectorAll(".table").entries()) table.scrollLeft = scrolled[index] ?? 0;
  if (!hadFocus) return;
  const same = [...region.querySelectorAll<HTMLElement>(CONTROLS)].find(
    (control) => nameOf(control) === nameOf(focused),
  );
  (same ?? region).focus({ preventScroll: true });
}

/**
 * A region that loads its data and draws it, and again `everyMs` while it is on a visible page.
 * A failure is shown above the last good drawing.
 */
export function live<Data>(load: () => Promise<Data>, draw: (data: Data) => Child[], everyMs?: number): Live {
  const alert = el("p", { className: "alert", role: "alert" });
  const region = el("div", { className: "stack", tabIndex: -1 }, el("p", { className: "note" }, "Loading…"));
  const element = el("div", { className: "stack" }, alert, region);
  let drawn: string | undefined;
  let latest = 0;

  async function refresh(): Promise<void> {
    const turn = ++latest;
    try {
      const data = await load();
      if (turn !== latest) return;
      alert.textContent = "";
      const snapshot = JSON.stringify(data);
      if (snapshot !== drawn) redraw(region, draw(data));
      drawn = snapshot;
    } catch (error) {
      if (turn !== latest) return;
      const { message } = error as Error;
      if (alert.textContent !== message) alert.textContent = message;
      if (drawn === undefined) fill(region);
    }
  }

  async function poll(): Promise<void> {
    if (latest === 0 || !document.hidden) await refresh();
    if (everyMs) setTimeout(() => element.isConnected && poll(), everyMs);
  }

  poll();
  return { element, refresh };
}
