// A place in the dashboard is a fragment such as `#video?id=intro`, so it can be bookmarked and never reaches a log.
import type { ComponentChildren } from "preact";
import { type Query, withQuery } from "./api.ts";
import { Store } from "./store.ts";

export interface Place {
  name: string;
  query: Query;
}

/** What every page is handed. */
export interface PageProps {
  query: Query;
}

function readPlace(): Place {
  const [, name = "", search] = /^#?([^?]*)(.*)$/s.exec(location.hash) ?? [];
  return { name, query: Object.fromEntries(new URLSearchParams(search)) };
}

export const place = new Store(readPlace());
addEventListener("hashchange", () => place.set(readPlace()));

export function go(name: string, query?: Query): void {
  location.hash = withQuery(name, query);
}

interface LinkProps {
  to: string;
  query?: Query;
  current?: boolean;
  children: ComponentChildren;
}

export const Link = ({ to, query, current, children }: LinkProps) => (
  <a href={withQuery(`#${to}`, query)} aria-current={current ? "page" : undefined}>
    {children}
  </a>
);

/** Links through a paged list on the present page. `next` is the reply's cursor. */
export function Pager({ next }: { next: string | undefined }) {
  const { name, query } = place.value;
  if (!query.cursor && !next) return null;
  return (
    <nav class="pager" aria-label="Pages of this list">
      {query.cursor && (
        <Link to={name} query={{ ...query, cursor: undefined }}>
          First page
        </Link>
      )}
      {next && (
        <Link to={name} query={{ ...query, cursor: next }}>
          Next page
        </Link>
      )}
    </nav>
  );
}

/** Links to variants of the present page, which differ in the query field `field`. */
export function Tabs({ label, field, tabs }: { label: string; field: string; tabs: Record<string, string> }) {
  const { name, query } = place.value;
  const chosen = query[field] ?? Object.keys(tabs)[0];
  return (
    <nav class="tabs" aria-label={label}>
      {Object.entries(tabs).map(([value, text]) => (
        <Link key={value} to={name} query={{ ...query, cursor: undefined, [field]: value }} current={value === chosen}>
          {text}
        </Link>
      ))}
    </nav>
  );
}
