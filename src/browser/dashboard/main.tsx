// The dashboard's frame: the menu, the verdict, and the page that the address names.
import { render } from "preact";
import { useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { withQuery } from "./api.ts";
import { draft, hasEdits } from "./config/draft.ts";
import { SaveBar } from "./config/save.tsx";
import { Verdict, WithHealth } from "./health.tsx";
import { HOME, MENU, PAGES } from "./menu.ts";
import { Link, type Place, place } from "./navigation.tsx";
import { SignInPage } from "./pages/sign-in.tsx";
import { type Session, session } from "./session.ts";
import { useStore } from "./store.ts";
import { Button } from "./ui/buttons.tsx";
import { ask, Dialogs } from "./ui/dialog.tsx";
import { Badge, Notice, Page } from "./ui/parts.tsx";
import { Toast } from "./ui/toast.tsx";

const Brand = () => (
  <span class="brand">
    <img src="/dashboard/icon.svg" alt="" />
    Tallygate
  </span>
);

async function signOut(): Promise<void> {
  const body = <p>Your edits to the configuration have not been saved, and will be lost.</p>;
  if (hasEdits() && !(await ask({ title: "Sign out without saving?", verb: "Sign out", look: "danger", body }))) return;
  session.set(null);
  draft.set(null);
  // Loading the page again also forgets what was searched for.
  location.reload();
}

function Menu({ current }: { current: string }) {
  // Only a narrow screen folds the menu away.
  const [isOpen, setOpen] = useState(false);
  useLayoutEffect(() => place.subscribe(() => setOpen(false)), []);
  return (
    <div class="menu">
      <Brand />
      <button
        type="button"
        class="quiet"
        aria-expanded={isOpen}
        aria-controls="sections"
        onClick={() => setOpen(!isOpen)}
      >
        Menu
      </button>
      <nav id="sections" aria-label="Sections">
        {Object.entries(MENU).map(([group, entries]) => (
          <div key={group}>
            {group && <p>{group}</p>}
            {Object.entries(entries).map(([label, pages]) => (
              <Link key={label} to={Object.keys(pages)[0] ?? HOME} current={current in pages}>
                {label}
              </Link>
            ))}
          </div>
        ))}
      </nav>
    </div>
  );
}

function CurrentPage({ name, query }: Place) {
  const [error] = useErrorBoundary((fault) => reportError(fault));
  // Keyboard and screen reader users carry on from the new page, past the menu.
  useLayoutEffect(() => {
    scrollTo(0, 0);
    focusPage();
  }, []);
  const Content = PAGES.get(name);
  if (Content && !error) return <Content query={query} />;
  return (
    <Page title="This page could not be shown">
      <Notice tone="bad">Reload the dashboard, which may be older than the Worker. {String(error)}</Notice>
    </Page>
  );
}

const focusPage = () => document.querySelector("h1")?.focus({ preventScroll: true });

function Frame({ actor, readOnly }: Session) {
  const { name: asked, query } = useStore(place);
  const name = PAGES.has(asked) ? asked : HOME;
  return (
    <WithHealth>
      <div class="frame">
        <header>
          <button type="button" class="skip" onClick={focusPage}>
            Skip the menu
          </button>
          <Menu current={name} />
          <div class="top-bar">
            <Verdict />
            {readOnly && <Badge tone="plain">Read-only</Badge>}
            {actor && <small class="actor">{actor}</small>}
            <Button look="quiet" onClick={signOut}>
              Sign out
            </Button>
          </div>
        </header>
        <main>
          <CurrentPage key={withQuery(name, query)} name={name} query={query} />
          <SaveBar />
        </main>
      </div>
      <Dialogs />
      <Toast />
    </WithHealth>
  );
}

function SignedOut() {
  useLayoutEffect(() => document.querySelector("input")?.focus(), []);
  return (
    <div class="signed-out">
      <header>
        <Brand />
      </header>
      <main class="card">
        <SignInPage />
      </main>
    </div>
  );
}

function App() {
  const signedIn = useStore(session);
  return signedIn ? <Frame {...signedIn} /> : <SignedOut />;
}

render(<App />, document.getElementById("app") as HTMLElement);
