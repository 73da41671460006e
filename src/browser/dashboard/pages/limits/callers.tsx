import { get } from "../../api.ts";
import { daysAgo } from "../../format.ts";
import { Link, type PageProps } from "../../navigation.tsx";
import type { KeyTotals } from "../../replies.ts";
import { Text } from "../../ui/fields.tsx";
import { Filter } from "../../ui/form.tsx";
import { Load } from "../../ui/load.tsx";
import { Bar, Card, Columns, Empty, Page, type Parent, type Tone } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { CallerLink } from "./parts.tsx";
import { CallerSearch } from "./search.tsx";

/** Keys send their totals this often, and a ranking reads the whole day. */
const REFRESH_MS = 30_000;
const RANKINGS = ["hits", "denied", "shadowed"] as const;

interface RankingProps extends Parent {
  title: string;
  keys: KeyTotals[];
  by: (typeof RANKINGS)[number];
  heading: string;
  tone: Tone;
}

/** `children` is shown when the ranking is empty. */
const Ranking = ({ title, keys, by, heading, tone, children }: RankingProps) => (
  <Card title={title}>
    {keys.length === 0 ? (
      children
    ) : (
      <Table
        label={title}
        rows={keys}
        rowKey={({ key }) => key}
        columns={[
          ["Caller", ({ key }) => <CallerLink stored={key} />],
          ["Share", (row) => <Bar part={row[by]} whole={keys[0]?.[by] ?? 0} tone={tone} />, "bar"],
          [heading, (row) => row[by], "number"],
          ["Allowed", ({ allowed }) => allowed, "number"],
        ]}
      />
    )}
  </Card>
);

export function CallersPage({ query: { day } }: PageProps) {
  const load = () =>
    Promise.all(RANKINGS.map(async (by) => (await get<{ keys: KeyTotals[] }>("/admin/keys", { by, day })).keys));
  return (
    <Page
      title="Callers"
      about="The top 50 of one UTC day, up to two minutes behind."
      actions={
        <Filter defaults={{ day: daysAgo(0) }}>
          <Text name="day" type="date" label="Day" />
        </Filter>
      }
    >
      <CallerSearch />
      <Load from={load} everyMs={REFRESH_MS}>
        {([busiest = [], refused = [], shadowed = []]) => (
          <Columns>
            <Ranking title="Busiest" keys={busiest} by="hits" heading="Hits" tone="good">
              <Empty title="No traffic on this day">
                Callers appear once your servers call Tallygate, or you gate a <Link to="sites">site</Link>. To try it,
                run <code>npm run demo</code>.
              </Empty>
            </Ranking>
            <Ranking title="Most refused" keys={refused} by="denied" heading="Refused" tone="bad">
              <Empty title="Nothing was refused">
                Callers who run out of budget appear here. Set the limits under <Link to="policies">Policies</Link>.
              </Empty>
            </Ranking>
            {shadowed.length > 0 && (
              <Ranking
                title="Refused only in a trial"
                keys={shadowed}
                by="shadowed"
                heading="Would be refused"
                tone="warn"
              />
            )}
          </Columns>
        )}
      </Load>
    </Page>
  );
}
