import { useRef, useState } from "preact/hooks";

/**
 * Keeps a list that refreshes from moving under the pointer. Each row keeps its place and takes its new values.
 * A row that arrives waits in `arrived` until `showAll` is called, unless the list is empty.
 */
export function useSteady<Row extends { id: string }>(latest: Row[]) {
  const shown = useRef(latest);
  const [, redraw] = useState({});
  const latestById = new Map(latest.map((row) => [row.id, row]));
  shown.current = shown.current.length === 0 ? latest : shown.current.map((row) => latestById.get(row.id) ?? row);
  const shownIds = new Set(shown.current.map(({ id }) => id));
  return {
    rows: shown.current,
    arrived: latest.filter(({ id }) => !shownIds.has(id)),
    /** The rows that are no longer in the latest list, so that their values may be out of date. */
    left: shown.current.filter(({ id }) => !latestById.has(id)),
    showAll() {
      shown.current = latest;
      redraw({});
    },
  };
}
