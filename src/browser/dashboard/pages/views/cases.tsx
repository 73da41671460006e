import { get } from "../../api.ts";
import { loadConfig } from "../../config/draft.ts";
import { count, listed, money, words } from "../../format.ts";
import { Link, type PageProps, Pager } from "../../navigation.tsx";
import type { Case, Paged } from "../../replies.ts";
import { Select, Text } from "../../ui/fields.tsx";
import { Filter } from "../../ui/form.tsx";
import { Load } from "../../ui/load.tsx";
import { Badge, Card, Empty, Notice, Page, type Tone } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";

const USUAL_RING_ACCOUNTS = 200;

const TONES: Record<string, Tone> = { open: "warn", noted: "plain", released: "good", rejected: "bad" };

export const CaseBadge = ({ status }: { status: string }) => (
  <Badge tone={TONES[status] ?? "plain"}>{words(status)}</Badge>
);

export const caseTitle = ({ accounts, videos }: Pick<Case, "accounts" | "videos">): string =>
  `${count(accounts)} accounts${videos.length > 0 ? ` on ${listed(videos, 2)}` : ""}`;

export const caseDays = ({ from, to }: Pick<Case, "from" | "to">): string => (from === to ? from : `${from} to ${to}`);

const CasesTable = ({ cases, currency }: { cases: Case[]; currency: string }) => (
  <Table
    label="Cases"
    rows={cases}
    columns={[
      [
        "Group",
        (row) => (
          <>
            <Link to="case" query={{ id: row.id }}>
              {caseTitle(row)}
            </Link>
            <small>{caseDays(row)}</small>
          </>
        ),
      ],
      ["Status", ({ status }) => <CaseBadge status={status} />],
      ["Signs", ({ signals }) => signals.map(words).join(", ")],
      ["Views", ({ views }) => views, "number"],
      ["Worth", ({ micros }) => money(micros, currency), "number"],
    ]}
  />
);

export function CasesPage({ query: { status, video, creator, cursor } }: PageProps) {
  const load = () =>
    Promise.all([get<Paged<"cases", Case>>("/admin/cases", { status, video, creator, cursor }), loadConfig()]);
  return (
    <Page
      title="Cases"
      about="Groups of accounts that acted together. An open case's views are not paid until you give a verdict."
    >
      <Load from={load}>
        {([page, { payouts }]) => (
          <>
            {payouts.ringAccounts > USUAL_RING_ACCOUNTS && (
              <Notice
                tone="warn"
                action={
                  <Link to="config" query={{ section: "recounts" }}>
                    Change the setting
                  </Link>
                }
              >
                Groups of under {count(payouts.ringAccounts)} accounts make no case here. The default is{" "}
                {USUAL_RING_ACCOUNTS}, but an earlier version saved 1,000 with every configuration.
              </Notice>
            )}
            <Card title="Found by recounts">
              <Filter>
                <Select
                  name="status"
                  label="Status"
                  choices={{ "": "Any", open: "Open", noted: "Noted", released: "Released", rejected: "Rejected" }}
                />
                <Text name="video" label="Video" placeholder="Any" />
                <Text name="creator" label="Creator" placeholder="Any" />
              </Filter>
              {page.cases.length > 0 ? (
                <CasesTable cases={page.cases} currency={payouts.currency} />
              ) : (
                <Empty title={status || video || creator ? "No cases match" : "No cases"}>
                  Each night's recount looks for groups in the past week's views.
                </Empty>
              )}
              <Pager next={page.cursor} />
            </Card>
          </>
        )}
      </Load>
    </Page>
  );
}
