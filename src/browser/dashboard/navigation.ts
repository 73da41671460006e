// A place in the dashboard is a fragment such as `#video?id=intro`, so it can be bookmarked and never reaches a log.
import { type Query, withQuery } from "./api.ts";
import { type Child, el } from "./ui/dom.ts";

export interface Page {
  title: string;
  /** Shown under the title. */
  about?: Child;
  /** Shown beside the title. */
  controls?: Child;
  content: Child[];
}

export type PageMaker = (query: Query) => Page;

export function currentPlace(): { name: string; query: Query } {
  const [, name = "", search] = /^#?([^?]*)(.*)$/s.exec(location.hash) ?? [];
  return { name, query: Object.fromEntries(new URLSearchParams(search)) };
}

export const link = (label: string, name: string, query?: Query): HTMLAnchorElement =>
  el("a", { href: withQuery(`#${name}`, query) }, label);

/** Going to the present place loads it again. */
export function go(name: string, query?: Query): void {
  const before = location.hash;
  location.hash = withQuery(name, query);
  if (location.hash === before) dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Links through a paged list on the present page. `next` is the reply's cursor. */
export function pager(next: string | undefined): Child {
  const { name, query } = currentPlace();
  const links = [
    query.cursor && link("First page", name, { ...query, cursor: undefined }),
    next && link("Next page", name, { ...query, cursor: next }),
  ];
  return links.some(Boolean) && el("nav", { className: "pager", ariaLabel: "Pages of this list" }, ...links);
}
