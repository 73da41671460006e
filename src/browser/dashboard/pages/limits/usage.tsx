import { download, get } from "../../api.ts";
import { count, daysAgo } from "../../format.ts";
import { type PageProps, Pager } from "../../navigation.tsx";
import type { Paged, UsageRow } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { Text } from "../../ui/fields.tsx";
import { Filter } from "../../ui/form.tsx";
import { Load } from "../../ui/load.tsx";
import { Card, Empty, Page } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { CallerLink } from "./parts.tsx";

const usedOf = ({ used }: UsageRow): string =>
  Object.entries(used)
    .map(([unit, amount]) => `${count(amount)} ${unit}`)
    .join(", ") || "Nothing";

export function UsagePage({ query }: PageProps) {
  const { key, cursor } = query;
  const today = daysAgo(0);
  const range = { day: query.day ?? (key ? `${today.slice(0, 7)}-01` : today), to: query.to ?? today };
  const save = () =>
    download(`usage-${range.day}-to-${range.to}.csv`, "/admin/usage", { ...range, key, format: "csv" });
  return (
    <Page
      title="Usage"
      about="What each caller was charged on each UTC day, for billing. It is up to two minutes behind."
      actions={<Button onClick={save}>Download CSV</Button>}
    >
      <Card title="By caller and day">
        <Filter defaults={range}>
          <Text name="day" type="date" label="From" required />
          <Text name="to" type="date" label="To" required />
          <Text name="key" label="Caller's key" placeholder="All" />
        </Filter>
        <Load from={() => get<Paged<"rows", UsageRow>>("/admin/usage", { ...range, key, cursor })}>
          {(page) => (
            <>
              {page.rows.length === 0 ? (
                <Empty title="No usage on these days">
                  Widen the dates. For an address or a credential, find it under Callers, and open its usage from there.
                </Empty>
              ) : (
                <Table
                  label="Usage"
                  rows={page.rows}
                  columns={[
                    ["Caller", (row) => <CallerLink stored={row.key} />],
                    ["Day", ({ day }) => <time>{day}</time>],
                    ["Hits", ({ hits }) => hits, "number"],
                    ["Allowed", ({ allowed }) => allowed, "number"],
                    ["Refused", ({ denied }) => denied, "number"],
                    ["Charged", usedOf, "number"],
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
}
