// The dashboard's frame: the menu, and the page that the address names.
import { session } from "./api.ts";
import { currentPlace, link, type Page, type PageMaker } from "./navigation.ts";
import { configPage } from "./pages/config.ts";
import { healthPage } from "./pages/health.ts";
import { holdsPage } from "./pages/holds.ts";
import { keyPage } from "./pages/key.ts";
import { keysPage } from "./pages/keys.ts";
import { recountsPage } from "./pages/recounts.ts";
import { signInPage } from "./pages/sign-in.ts";
import { statementPage } from "./pages/statement.ts";
import { statementsPage } from "./pages/statements.ts";
import { videoPage } from "./pages/video.ts";
import { videosPage } from "./pages/videos.ts";
import { el, fill } from "./ui/dom.ts";

/** Each menu entry's pages by name. The entry leads to the first. */
const MENU: Record<string, Record<string, PageMaker>> = {
  Keys: { keys: keysPage, key: keyPage },
  Videos: { videos: videosPage, video: videoPage },
  Holds: { holds: holdsPage },
  Recounts: { recounts: recountsPage },
  Statements: { statements: statementsPage, statement: statementPage },
  Configuration: { config: configPage },
  Health: { health: healthPage },
};
const PAGES = new Map(Object.values(MENU).flatMap((pages) => Object.entries(pages)));

const brand = () => el("span", { className: "brand" }, el("img", { src: "/dashboard/icon.svg", alt: "" }), "Tallygate");

function menu(current: string): HTMLElement {
  const entries = Object.entries(MENU).map(([label, pages]) =>
    Object.assign(link(label, Object.keys(pages)[0] ?? ""), { ariaCurrent: current in pages ? "page" : null }),
  );
  const signOut = el("button", { className: "quiet", onclick: () => session.set(null) }, "Sign out");
  return el("header", { className: "menu" }, brand(), el("nav", { ariaLabel: "Sections" }, ...entries), signOut);
}

function show(frame: HTMLElement, { title, about, controls, content }: Page): void {
  const heading = el("h1", { tabIndex: -1 }, title);
  const head = el("div", { className: "page-head" }, el("div", {}, heading, about && el("p", {}, about)), controls);
  fill(document.body, frame, el("main", {}, head, ...content));
  document.title = `${title} · Tallygate`;
  scrollTo(0, 0);
  // Keyboard and screen reader users carry on from the new page, past the menu.
  (document.querySelector<HTMLElement>("[autofocus]") ?? heading).focus({ preventScroll: true });
}

function render(): void {
  const signedOut = session.key() === null;
  document.body.classList.toggle("signed-out", signedOut);
  const { name, query } = currentPlace();
  const page = PAGES.get(name);
  if (signedOut) show(el("header", {}, brand()), signInPage());
  else show(menu(page ? name : "keys"), (page ?? keysPage)(query));
}

addEventListener("hashchange", render);
addEventListener("sessionchange", render);
render();
