// Every page, by the name that it has in the address.
import type { ComponentType } from "preact";
import type { PageProps } from "./navigation.tsx";
import { HistoryPage } from "./pages/history.tsx";
import { CallerPage } from "./pages/limits/caller.tsx";
import { CallersPage } from "./pages/limits/callers.tsx";
import { PlansPage } from "./pages/limits/plans.tsx";
import { PoliciesPage } from "./pages/limits/policies.tsx";
import { PolicyPage } from "./pages/limits/policy.tsx";
import { SitePage } from "./pages/limits/site.tsx";
import { SitesPage } from "./pages/limits/sites.tsx";
import { UsagePage } from "./pages/limits/usage.tsx";
import { CreatorPage } from "./pages/money/creator.tsx";
import { LogPage } from "./pages/money/log.tsx";
import { RatesPage } from "./pages/money/rates.tsx";
import { RecountPage } from "./pages/money/recount.tsx";
import { RecountsPage } from "./pages/money/recounts.tsx";
import { StatementPage } from "./pages/money/statement.tsx";
import { StatementsPage } from "./pages/money/statements.tsx";
import { OverviewPage } from "./pages/overview.tsx";
import { SettingsPage } from "./pages/settings.tsx";
import { BotsPage } from "./pages/views/bots.tsx";
import { CasePage } from "./pages/views/case.tsx";
import { CasesPage } from "./pages/views/cases.tsx";
import { CataloguePage } from "./pages/views/catalogue.tsx";
import { HoldsPage } from "./pages/views/holds.tsx";
import { VideoPage } from "./pages/views/video.tsx";
import { VideosPage } from "./pages/views/videos.tsx";

type Pages = Record<string, ComponentType<PageProps>>;

/** Groups of entries, and each entry's pages. An entry leads to its first page. */
export const MENU: Record<string, Record<string, Pages>> = {
  "": { Overview: { health: OverviewPage } },
  Limits: {
    Callers: { keys: CallersPage, key: CallerPage },
    Plans: { plans: PlansPage },
    Usage: { usage: UsagePage },
    Policies: { policies: PoliciesPage, policy: PolicyPage },
    Sites: { sites: SitesPage, site: SitePage },
  },
  Views: {
    Videos: { videos: VideosPage, video: VideoPage },
    Catalogue: { catalogue: CataloguePage, creator: CreatorPage },
    Holds: { holds: HoldsPage },
    Cases: { cases: CasesPage, case: CasePage },
    Bots: { bots: BotsPage },
  },
  Money: {
    Statements: { statements: StatementsPage, statement: StatementPage },
    Recounts: { recounts: RecountsPage, recount: RecountPage },
    Rates: { rates: RatesPage },
    "View log": { log: LogPage },
  },
  System: {
    Settings: { config: SettingsPage },
    History: { history: HistoryPage },
  },
};

export const PAGES = new Map(
  Object.values(MENU)
    .flatMap(Object.values<Pages>)
    .flatMap(Object.entries<Pages[string]>),
);

export const HOME = "health";
