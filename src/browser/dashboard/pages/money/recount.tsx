import { download, get, path } from "../../api.ts";
import { loadConfig } from "../../config/draft.ts";
import { count, money, plural } from "../../format.ts";
import { Link, type PageProps, Pager } from "../../navigation.tsx";
import type { DayAmount, Paged, Recount } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { Text } from "../../ui/fields.tsx";
import { Filter } from "../../ui/form.tsx";
import { Load, Loaded, useLoad } from "../../ui/load.tsx";
import { Actions, Bar, Card, Disclosure, Figure, Note, Notice, Page, Stats } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { OwnerLinks, VideoLink } from "../views/parts.tsx";
import { dropReason } from "./reasons.ts";
import { RecountDays } from "./recount-days.tsx";

import { State, startOf } from "./recounts.tsx";

const REFRESH_MS = 3000;

const UNPAID: Record<string, string> = {
  no_rate: "This run corrected the counts but paid nothing, because there was no rate. Set one, and recount the day.",
  other_currency:
    "This run paid nothing, because the currency is not that of its month. Restore it, and recount the day.",
};

const ratesOf = ({ rates, percent }: DayAmount, currency: string): string =>
  rates.map(({ views, microsPerView }) => `${count(views)} at ${money(microsPerView, currency)}`).join(", ") +
  (percent < 100 ? `; a share of ${percent}%` : "");

function Amounts({ id, creator, cursor }: PageProps["query"]) {
  const load = () =>
    Promise.all([
      get<Paged<"amounts", DayAmount>>(path`/admin/recounts/${id ?? ""}/amounts`, { creator, cursor }),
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
    <Card title="For an audit">
      <Load from={() => get<{ records: string[] }>(path`/admin/recounts/${id}/records`)}>
        {({ records }) => (
          <Actions>
            <Button onClick={() => download(`views-${day}.jsonl`, path`/admin/recounts/${id}/log`)}>
              Download the views that it read
            </Button>
            {records.map((name) => (
              <Button
                key={name}
                onClick={() => download(name, path`/admin/recounts/${id}/records/${name}`)}
              >{`Download ${name}`}</Button>
            ))}
          </Actions>
        )}
      </Load>
      <Disclosure title="The rates, rules and revisions that it applied">
        <pre>{JSON.stringify(inputs, null, 2)}</pre>
      </Disclosure>
      <Disclosure title={`The ${plural(inputs.segments, "log file")} that it read`}>
        <Load from={() => get<Paged<"segments", string>>(path`/admin/recounts/${id}/segments`)}>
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
