import { download, get, path, send } from "../../api.ts";
import { loadConfig } from "../../config/draft.ts";
import { count, daysAgo, money, plural, time, words } from "../../format.ts";
import { go, Link, type PageProps, Pager } from "../../navigation.tsx";
import type { DayAmount, Recount, Recounts } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { ask } from "../../ui/dialog.tsx";
import { Check, Grid, Text } from "../../ui/fields.tsx";
import { Filter } from "../../ui/form.tsx";
import { Load, Loaded, useLoad } from "../../ui/load.tsx";
import { Badge, Bar, Card, Disclosure, Empty, Figure, Note, Notice, Page, Stats } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { OwnerLinks, VideoLink } from "../views/parts.tsx";
import { dropReason } from "./reasons.ts";
import { RecountDays } from "./recount-days.tsx";

const REFRESH_MS = 3000;

const STAGES: Record<string, string> = {
  queued: "Waiting for its turn",
  plan: "Listing the log",
  shuffle: "Sorting views by viewer",
  rings: "Looking for groups",
  count: "Counting",
  post: "Posting to the ledger",
  done: "Finishing",
};

const UNPAID: Record<string, string> = {
  no_rate: "This run corrected the counts but paid nothing, because there was no rate. Set one, and recount the day.",
  other_currency:
    "This run paid nothing, because the currency is not that of its month. Restore it, and recount the day.",
};

const askForRecount = () =>
  ask({
    title: "Recount",
    verb: "Start",
    initial: { day: daysAgo(1) },
    body: (
      <>
        <Grid>
          <Text name="day" type="date" label="Day" required />
          <Text name="to" type="date" label="Up to and including" hint="Leave it empty for one day." />
        </Grid>
        <Check
          name="restate"
          label="Use today's rates and creators"
          hint="This corrects a mistyped rate or creator, by posting the difference. Otherwise a day keeps those that it was first paid with."
        />
        <Text name="note" label="Reason" placeholder="Optional" hint="Statements show it beside any change in pay." />
        <Note>
          A recount is final from 02:00 UTC on the next day. Before that it is a preview, and changes nothing.
        </Note>
      </>
    ),
    async run(values) {
      await send("POST", "/admin/recounts", values);
      go("recounts");
      return "The recount has started.";
    },
  });

function State({ status, final, unpaidBecause, progress: { stage, done, total } }: Recount) {
  if (status === "running")
    return (
      <Badge tone="warn">
        {STAGES[stage] ?? words(stage)}
        {total > 0 && `: ${count(done)} of ${count(total)}`}
      </Badge>
    );
  if (status === "failed") return <Badge tone="bad">Failed</Badge>;
  if (unpaidBecause)
    return <Badge tone="warn">{unpaidBecause === "no_rate" ? "Waiting for a rate" : "Not paid"}</Badge>;
  return final ? <Badge tone="good">Final</Badge> : <Badge tone="plain">Preview</Badge>;
}

const startOf = ({ trigger, startedAt }: Recount): string =>
  `${time(startedAt)}${trigger === "cron" ? ", nightly" : ""}`;

export const RecountsPage = ({ query: { day, cursor } }: PageProps) => (
  <Page
    title="Recounts"
    about="Each night, a recount works out from the log which views are paid."
    actions={
      <Button changes look="primary" onClick={askForRecount}>
        Recount a day
      </Button>
    }
  >
    <Card
      title="Runs"
      aside={
        <Filter>
          <Text name="day" type="date" label="Only the day" />
        </Filter>
      }
    >
      <Load from={() => get<Recounts>("/admin/recounts", { day, cursor })} everyMs={REFRESH_MS}>
        {(page) => (
          <>
            {page.recounts.length === 0 ? (
              <Empty title="No recounts yet">
                One runs every night for each day that had views. You can also start one now.
              </Empty>
            ) : (
              <Table
                label="Recounts"
                rows={page.recounts}
                rowKey={({ id }) => id}
                columns={[
                  [
                    "Day",
                    ({ id, day }) => (
                      <Link to="recount" query={{ id }}>
                        {day}
                      </Link>
                    ),
                  ],
                  ["State", (run) => <State {...run} />],
                  ["Started", startOf],
                  ["Logged", ({ status, logged }) => status === "complete" && logged, "number"],
                  ["Payable", ({ status, payable }) => status === "complete" && payable, "number"],
                ]}
              />
            )}
            <Pager next={page.cursor} />
          </>
        )}
      </Load>
    </Card>
  </Page>
);

const ratesOf = ({ rates, percent }: DayAmount, currency: string): string =>
  rates.map(({ views, microsPerView }) => `${count(views)} at ${money(microsPerView, currency)}`).join(", ") +
  (percent < 100 ? `; a share of ${percent}%` : "");

function Amounts({ id, creator, cursor }: PageProps["query"]) {
  const load = () =>
    Promise.all([
      get<{ amounts: DayAmount[]; cursor?: string }>(path`/admin/recounts/${id ?? ""}/amounts`, { creator, cursor }),
      loadConfig(),
    ]);
  return (
    <Card
      title="What the day earned"
      aside={
        <Filter>
          <Text name="creator" label="Only the creator" placeholder="All" />
        </Filter>
      }
    >
      <Load from={load}>
        {([
          page,
          {
            payouts: { currency },
          },
        ]) => (
          <>
            <Table
              label="What the day earned"
              rows={page.amounts}
              columns={[
                ["Video", ({ video }) => <VideoLink id={video} />],
                ["Creator", (row) => <OwnerLinks creator={row.creator} />],
                ["Views and rates", (row) => ratesOf(row, currency)],
                ["Earned", ({ micros }) => money(micros, currency), "number"],
              ]}
            />
            <Pager next={page.cursor} />
          </>
        )}
      </Load>
    </Card>
  );
}

function Result({ logged, payable, dropped }: Recount) {
  const reasons = Object.entries(dropped);
  return (
    <>
      <Stats>
        <Figure label="Logged" value={logged} />
        <Figure label="Payable" value={payable} />
        <Figure label="Not paid" value={logged - payable} />
      </Stats>
      {reasons.length > 0 && (
        <Card title="Why views were not paid">
          <Table
            label="Why views were not paid"
            rows={reasons}
            columns={[
              ["Reason", ([reason]) => dropReason(reason)],
              ["Share", ([, views]) => <Bar part={views} whole={logged} tone="plain" />, "bar"],
              ["Views", ([, views]) => views, "number"],
            ]}
          />
        </Card>
      )}
    </>
  );
}

const Inputs = ({ id, day, inputs }: Recount) =>
  inputs && (
    <Card
      title="For an audit"
      aside={
        <Button onClick={() => download(`views-${day}.jsonl`, "/admin/log", { day })}>Download the day's log</Button>
      }
    >
      <Disclosure title="The rates, rules and revisions that it applied">
        <pre>{JSON.stringify(inputs, null, 2)}</pre>
      </Disclosure>
      <Disclosure title={`The ${plural(inputs.segments, "log file")} that it read`}>
        <Load from={() => get<{ segments: string[]; cursor?: string }>(path`/admin/recounts/${id}/segments`)}>
          {(page) => (
            <>
              <pre>{page.segments.join("\n") || "None"}</pre>
              {page.cursor && (
                <Note>
                  These are the first. <code>tallygate audit {day}</code> downloads them all.
                </Note>
              )}
            </>
          )}
        </Load>
      </Disclosure>
    </Card>
  );

export function RecountPage({ query }: PageProps) {
  const { id } = query;
  const loading = useLoad(() => get<Recount>(path`/admin/recounts/${id ?? ""}`), REFRESH_MS);
  const { data } = loading;
  return (
    <Page
      title={data ? `Recount of ${data.day}` : "Recount"}
      back={<Link to="recounts">Recounts</Link>}
      about={
        data &&
        `Started ${startOf(data)}${data.restate ? ", at the latest rates and creators" : ""}. ${data.note ?? ""}`
      }
      actions={data && <State {...data} />}
    >
      <Loaded from={loading}>
        {(run) => (
          <>
            {run.status === "failed" && (
              <Notice tone="bad" action={<RecountDays days={[run.day]} />}>
                {run.error ?? "It stopped."} It is safe to recount the day again.
              </Notice>
            )}
            {run.unpaidBecause && (
              <Notice tone="warn" action={<Link to="rates">Open the rates</Link>}>
                {UNPAID[run.unpaidBecause]}
              </Notice>
            )}
            {run.superseded && (
              <Notice tone="plain">A newer run of this day posted first, so the ledger has that run's figures.</Notice>
            )}
            {!run.final && (
              <Notice tone="plain">
                This is a preview, and changes nothing. The day can have a final recount from 02:00 UTC on the next day.
              </Notice>
            )}
            {run.status === "complete" && <Result {...run} />}
            {run.posted && <Amounts {...query} />}
            {run.status !== "running" && <Inputs {...run} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
