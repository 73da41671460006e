// The parts of a month's statement.
import { get, path } from "../../api.ts";
import { amount, count, MICRO_DIGITS } from "../../format.ts";
import { Link, type PageProps, Pager } from "../../navigation.tsx";
import type { Entry, Paged, Statement, StatementRow, VideoRow } from "../../replies.ts";
import { Load } from "../../ui/load.tsx";
import { Card, Empty } from "../../ui/parts.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { CreatorLink, VideoLink } from "../views/parts.tsx";
import { dropReason } from "./reasons.ts";

type Query = PageProps["query"];

const exactly = (micros: number, { minorUnitDigits }: Statement): string =>
  amount(micros, MICRO_DIGITS, minorUnitDigits);

function NoRows({ statement: { month, warnings }, creator }: { statement: Statement; creator: Query[string] }) {
  if (creator)
    return (
      <Empty title="This creator has no row in this month">
        Check the id, or{" "}
        <Link to="statement" query={{ month }}>
          see all creators
        </Link>
        .
      </Empty>
    );
  return (
    <Empty title="Nobody has earned anything in this month yet">
      {warnings.length > 0 ? (
        "The notices above say what it is waiting for."
      ) : (
        <>
          Earnings need a <Link to="rates">rate</Link>, videos with a <Link to="catalogue">creator</Link>, and a final{" "}
          <Link to="recounts">recount</Link>.
        </>
      )}
    </Empty>
  );
}

export function CreatorsTable({ statement, creator }: { statement: Statement; creator: Query[string] }) {
  const { creators, currency, minorUnitDigits } = statement;
  if (creators.length === 0) return <NoRows statement={statement} creator={creator} />;
  /** A column that would hold only zeros is left out. */
  const ifAny = (heading: string, figure: (row: StatementRow) => number): Column<StatementRow> | false =>
    creators.some(figure) && [heading, (row) => exactly(figure(row), statement), "number"];
  return (
    <>
      <Table
        label="Creators"
        rows={creators}
        columns={[
          [
            "Creator",
            (row) =>
              creator ? (
                <CreatorLink id={row.creator} />
              ) : (
                <Link to="statement" query={{ month: statement.month, creator: row.creator }}>
                  {row.creator}
                </Link>
              ),
          ],
          [
            `To pay, ${currency}`,
            ({ payMinorUnits }) => <strong>{amount(payMinorUnits, minorUnitDigits)}</strong>,
            "number",
          ],
          ["Views", ({ views }) => views, "number"],
          ["Earned", ({ micros }) => exactly(micros, statement), "number"],
          ifAny("Of that, corrections", (row) => row.adjustmentMicros),
          ifAny("Of that, adjustments", (row) => row.manualMicros),
          ifAny("Carried in", (row) => row.carriedInMicros),
          ifAny("Carried out", (row) => row.carriedOutMicros),
          ifAny("Withheld", (row) => row.withheldMicros),
        ]}
      />
      <Pager next={statement.cursor} />
    </>
  );
}

const unpaidOf = ({ dropped }: VideoRow): string =>
  Object.entries(dropped)
    .map(([reason, views]) => `${dropReason(reason)}: ${count(views)}`)
    .join("; ");

export const VideosTable = ({
  statement,
  creator,
  cursor,
}: {
  statement: Statement;
  creator: Query[string];
  cursor: Query[string];
}) => (
  <Load
    from={() => get<Paged<"videos", VideoRow>>(path`/admin/payouts/${statement.month}/videos`, { creator, cursor })}
  >
    {(page) =>
      page.videos.length === 0 ? (
        <NoRows statement={statement} creator={creator} />
      ) : (
        <>
          <Table
            label="Videos"
            rows={page.videos}
            columns={[
              ["Video", ({ video }) => <VideoLink id={video} />],
              ["Creator", (row) => (row.creator ? <CreatorLink id={row.creator} /> : "None")],
              [`Earned, ${statement.currency}`, ({ micros }) => exactly(micros, statement), "number"],
              ["Paid views", ({ views }) => views, "number"],
              ["Not paid", unpaidOf],
            ]}
          />
          <Pager next={page.cursor} />
        </>
      )
    }
  </Load>
);

/** Every entry behind one creator's row. A day leads to its videos and rates. */
export const Entries = ({
  statement,
  creator,
  cursor,
}: {
  statement: Statement;
  creator: string;
  cursor: Query[string];
}) => (
  <Card title="How it adds up">
    <Load
      from={() => get<Paged<"entries", Entry>>(path`/admin/payouts/${statement.month}/entries`, { creator, cursor })}
    >
      {(page) => (
        <>
          <Table
            label="Entries"
            rows={page.entries}
            columns={[
              [
                "Day",
                ({ id, day }) =>
                  day ? (
                    <Link to="recount" query={{ id, creator }}>
                      {day}
                    </Link>
                  ) : (
                    "Adjustment"
                  ),
              ],
              ["Reason", ({ reason }) => reason],
              ["Views", ({ views }) => views, "number"],
              [`Earned, ${statement.currency}`, ({ micros }) => exactly(micros, statement), "number"],
            ]}
          />
          <Pager next={page.cursor} />
        </>
      )}
    </Load>
  </Card>
);
