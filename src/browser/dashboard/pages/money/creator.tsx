import { get, path, send } from "../../api.ts";
import { money, payable, time } from "../../format.ts";
import { Link, type PageProps } from "../../navigation.tsx";
import type { Statement } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { ask, tell } from "../../ui/dialog.tsx";
import { Select } from "../../ui/fields.tsx";
import { Load } from "../../ui/load.tsx";
import { Card, Empty, Note, Page } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { CatalogueCard } from "../views/catalogue.tsx";
import { addAdjustment } from "./adjustments.tsx";
import { MonthBadge, monthName, readMonths } from "./statements.tsx";

/** Each month is one call. */
const MONTHS_SHOWN = 6;

const LIFETIMES = { "1d": "1 day", "7d": "7 days", "30d": "30 days", "90d": "90 days" };

async function makeLink(creator: string): Promise<void> {
  let link: { url: string; expiresAt: string } | undefined;
  await ask({
    title: `A link for ${creator}`,
    verb: "Make the link",
    initial: { expiresIn: "30d" },
    body: (
      <>
        <p>Anyone who has the link can see this creator's statements and videos, and nothing else. It needs no key.</p>
        <Select name="expiresIn" label="It works for" choices={LIFETIMES} />
      </>
    ),
    async run({ expiresIn }) {
      link = await send("POST", "/admin/links", { creator, expiresIn });
    },
  });
  if (!link) return;
  await tell(
    `Send this link to ${creator}`,
    <>
      <textarea
        readOnly
        rows={4}
        aria-label="The link"
        value={link.url}
        onFocus={({ currentTarget }) => currentTarget.select()}
      />
      <Note>
        Copy it now, because it is not shown again. It works until {time(link.expiresAt)}.{" "}
        <a href={link.url} target="_blank" rel="noreferrer">
          See what they see
        </a>
        .
      </Note>
    </>,
  );
}

async function readEarnings(creator: string) {
  const months = (await readMonths()).slice(0, MONTHS_SHOWN);
  const statements = await Promise.all(
    months.map(({ month }) => get<Statement>(path`/admin/payouts/${month}`, { creator })),
  );
  return statements.flatMap((statement) => statement.creators.map((row) => ({ ...statement, row })));
}

export function CreatorPage({ query: { id, cursor } }: PageProps) {
  const creator = id ?? "";
  return (
    <Page
      title={creator}
      back={<Link to="catalogue">Catalogue</Link>}
      actions={
        <>
          <Button changes onClick={() => addAdjustment({ creator })}>
            Make an adjustment
          </Button>
          <Button changes onClick={() => makeLink(creator)}>
            Make a link for them
          </Button>
        </>
      }
    >
      <Card
        title="Recent earnings"
        aside={
          <Link to="cases" query={{ creator }}>
            Cases on their videos
          </Link>
        }
      >
        <Load from={() => readEarnings(creator)}>
          {(months) =>
            months.length === 0 ? (
              <Empty title="No recent earnings">They have no row in the latest statements.</Empty>
            ) : (
              <Table
                label="Recent earnings"
                rows={months}
                columns={[
                  [
                    "Month",
                    ({ month }) => (
                      <Link to="statement" query={{ month, creator }}>
                        {monthName(month)}
                      </Link>
                    ),
                  ],
                  ["State", (month) => <MonthBadge {...month} />],
                  ["To pay", (month) => <strong>{payable(month.row.payMinorUnits, month)}</strong>, "number"],
                  ["Views", ({ row }) => row.views, "number"],
                  ["Earned", ({ row, currency }) => money(row.micros, currency), "number"],
                ]}
              />
            )
          }
        </Load>
      </Card>
      <CatalogueCard creator={creator} cursor={cursor} />
    </Page>
  );
}
