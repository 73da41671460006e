import { download, get, path } from "../../api.ts";
import { money, payable, time } from "../../format.ts";
import { useHealth } from "../../health.tsx";
import { Link, type PageProps, Tabs } from "../../navigation.tsx";
import type { Statement } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { Text } from "../../ui/fields.tsx";
import { Filter } from "../../ui/form.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Card, Figure, Page, Stats } from "../../ui/parts.tsx";
import { Adjustments, addAdjustment } from "./adjustments.tsx";
import { closeMonth } from "./closing.tsx";
import { CreatorsTable, Entries, VideosTable } from "./statement-tables.tsx";
import { isOver, MonthBadge, monthName } from "./statements.tsx";
import { UncountedDays, WarningNotice } from "./warnings.tsx";

/** A statement adds up every row of its month. */
const REFRESH_MS = 15_000;

const TABS = { creators: "By creator", videos: "By video", adjustments: "Adjustments" };

function Totals({ statement }: { statement: Statement }) {
  const { totals, currency, unassignedViews, closedAt } = statement;
  if (!totals) return null;
  return (
    <Stats>
      <Figure
        label="To pay"
        value={payable(totals.payMinorUnits, statement)}
        hint={closedAt ? `to all creators, closed ${time(closedAt)}` : "to all creators, so far"}
      />
      <Figure label="Paid views" value={totals.views} hint="of all creators" />
      <Figure label="Withheld" value={money(totals.withheldMicros, currency)} hint="by open cases" />
      <Figure label="Unassigned views" value={unassignedViews} hint="of videos with no creator" />
    </Stats>
  );
}

function Details({ statement, query }: PageProps & { statement: Statement }) {
  const { month } = statement;
  const overdueDays = useHealth().data?.overdueDays ?? [];
  const { creator, cursor, tab } = query;
  const byVideo = tab === "videos";
  const isByCreator = !byVideo && tab !== "adjustments";
  const save = () =>
    download(
      [byVideo ? "videos" : "payouts", month, creator].filter(Boolean).join("-").concat(".csv"),
      path`/admin/payouts/${month}` + (byVideo ? "/videos" : ""),
      { format: "csv", creator },
    );
  return (
    <>
      <UncountedDays days={overdueDays.filter((day) => day.startsWith(month))} />
      {statement.warnings.map((warning) => (
        <WarningNotice key={warning.code} warning={warning} statement={statement} />
      ))}
      <Totals statement={statement} />
      <Card
        title={creator ? `Earnings of ${creator}` : "Earnings"}
        aside={
          tab !== "adjustments" && (
            <Button onClick={save}>{creator ? "Download this creator's CSV" : "Download everyone's CSV"}</Button>
          )
        }
      >
        <Filter>
          <Text name="creator" label="Only the creator" placeholder="All" />
        </Filter>
        <Tabs label="Parts of the statement" field="tab" tabs={TABS} />
        {isByCreator && <CreatorsTable statement={statement} creator={creator} />}
        {byVideo && <VideosTable statement={statement} creator={creator} cursor={cursor} />}
        {tab === "adjustments" && <Adjustments month={month} creator={creator} cursor={cursor} />}
      </Card>
      {creator && isByCreator && statement.creators.length > 0 && (
        <Entries statement={statement} creator={creator} cursor={cursor} />
      )}
    </>
  );
}

function MonthActions({
  statement: { month, closed },
  creator,
}: {
  statement: Statement;
  creator: PageProps["query"][string];
}) {
  if (closed) {
    const save = () =>
      download(["payments", month, creator].filter(Boolean).join("-").concat(".csv"), path`/admin/payouts/${month}`, {
        format: "payments",
        creator,
      });
    return (
      <Button look="primary" onClick={save}>
        {creator ? "Download this creator's payment" : "Download payments file"}
      </Button>
    );
  }
  return (
    <>
      <Button changes onClick={() => addAdjustment({ month, creator })}>
        Make an adjustment
      </Button>
      {isOver(month) && (
        <Button changes look="danger" onClick={() => closeMonth(month)}>
          Close month
        </Button>
      )}
    </>
  );
}

export function StatementPage({ query }: PageProps) {
  const { month, creator, tab } = query;
  // The other tabs, and one creator's entries, page through lists of their own.
  const cursor = !creator && (tab ?? "creators") === "creators" ? query.cursor : undefined;
  const loading = useLoad(() => get<Statement>(path`/admin/payouts/${month ?? ""}`, { creator, cursor }), REFRESH_MS);
  const { data } = loading;
  return (
    <Page
      title={monthName(data?.month ?? month ?? "")}
      back={<Link to="statements">Statements</Link>}
      about={
        data && (
          <>
            <MonthBadge {...data} /> Fractions, debts and small amounts are carried forward.
          </>
        )
      }
      actions={data && <MonthActions statement={data} creator={creator} />}
    >
      <Loaded from={loading}>{(statement) => <Details statement={statement} query={query} />}</Loaded>
    </Page>
  );
}
