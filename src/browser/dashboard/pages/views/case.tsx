import { get, path, send } from "../../api.ts";
import { loadConfig } from "../../config/draft.ts";
import { count, money, percent, plural, time, words } from "../../format.ts";
import { Link, type PageProps } from "../../navigation.tsx";
import type { CaseDetail } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { ask } from "../../ui/dialog.tsx";
import { Text } from "../../ui/fields.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Actions, Badge, Card, Figure, Note, Notice, Page, Stats } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { RecountDays } from "../money/recount-days.tsx";
import { CaseBadge, caseDays, caseTitle } from "./cases.tsx";
import { VideoLink } from "./parts.tsx";

const REFRESH_MS = 10_000;

const MEANINGS: Record<string, string> = {
  noted: "They watched the same videos, and nothing else stands out. Their views are paid.",
  open: "Honest crowds can look like this too. Their views of these videos are withheld until you decide.",
  rejected: "None of their views count or are paid, on any video.",
  released: "All their views are paid.",
};

const SIGNALS: Record<string, string> = {
  same_videos: "The share of their views that went to these videos",
  new_accounts: "Accounts that were under a week old",
  lockstep: "Accounts that watched at the same moments as the others",
  few_addresses: "Accounts that shared a few addresses",
  shared_device: "Accounts on a device that many used",
  replays: "Accounts that played these videos over and over in one day",
};

function decide({ id, accounts, views, micros }: CaseDetail, verdict: "release" | "reject", currency: string) {
  const worth = `${plural(views, "view")} of these videos, worth ${money(micros, currency)},`;
  return ask({
    title: `${words(verdict)} these ${count(accounts)} accounts?`,
    verb: words(verdict),
    look: verdict === "reject" ? "danger" : "primary",
    body: (
      <>
        <p>
          Their {worth} {verdict === "release" ? "are paid" : "are dropped, and so are their views of any other video"}.
          This takes effect when its days are recounted, and you can change the verdict later.
        </p>
        <Text name="note" label="Note" placeholder="Optional" />
      </>
    ),
    async run(values) {
      await send("POST", path`/admin/cases/${id}`, { ...values, verdict });
      return verdict === "release" ? "Released the case." : "Rejected the case.";
    },
  });
}

function Details({ found, currency }: { found: CaseDetail; currency: string }) {
  const { status, accounts, views, micros, videos, evidence, verdicts, pendingDays } = found;
  return (
    <>
      <Card
        title={
          <>
            Status <CaseBadge status={status} />
          </>
        }
        aside={
          <>
            <Button changes disabled={status === "released"} onClick={() => decide(found, "release", currency)}>
              Release
            </Button>
            <Button
              changes
              look="danger"
              disabled={status === "rejected"}
              onClick={() => decide(found, "reject", currency)}
            >
              Reject
            </Button>
          </>
        }
      >
        <p>{MEANINGS[status]}</p>
        {pendingDays.length > 0 && (
          <Notice tone="warn" action={<RecountDays days={pendingDays} />}>
            <strong>A recount is needed</strong> before counts and pay follow this. It runs tonight, or you can start it
            now.
          </Notice>
        )}
        {verdicts.toReversed().map(({ verdict, note, at }) => (
          <Note key={at}>
            {verdict === "release" ? "Released" : "Rejected"} at {time(at)}. {note && `“${note}”`}
          </Note>
        ))}
      </Card>
      <Stats>
        <Figure label="Accounts" value={accounts} />
        <Figure label="Their views of these videos" value={views} />
        <Figure label="Worth" value={money(micros, currency)} />
      </Stats>
      <Card title="Evidence" about="This group, beside the site's other accounts in the same week.">
        <Table
          label="Evidence"
          rows={evidence}
          columns={[
            [
              "Sign",
              ({ signal }) => (
                <>
                  {words(signal)}
                  <small>{SIGNALS[signal]}</small>
                </>
              ),
            ],
            ["Found", ({ present }) => <Badge tone={present ? "warn" : "plain"}>{present ? "Yes" : "No"}</Badge>],
            ["This group", ({ figure }) => percent(figure), "number"],
            ["Usual", ({ usual }) => percent(usual), "number"],
          ]}
        />
      </Card>
      <Card title="The videos that they watched">
        <Actions>
          {videos.map((id) => (
            <VideoLink key={id} id={id} />
          ))}
        </Actions>
      </Card>
    </>
  );
}

export function CasePage({ query: { id } }: PageProps) {
  const loading = useLoad(
    () => Promise.all([get<CaseDetail>(path`/admin/cases/${id ?? ""}`), loadConfig()]),
    REFRESH_MS,
  );
  const [known] = loading.data ?? [];
  return (
    <Page
      title={known ? caseTitle(known) : "Case"}
      back={<Link to="cases">Cases</Link>}
      about={known && caseDays(known)}
    >
      <Loaded from={loading}>{([found, { payouts }]) => <Details found={found} currency={payouts.currency} />}</Loaded>
    </Page>
  );
}
