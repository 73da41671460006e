import { get } from "../../api.ts";
import { loadConfig } from "../../config/draft.ts";
import { daysAgo, time } from "../../format.ts";
import { go, Link } from "../../navigation.tsx";
import type { MonthSummary } from "../../replies.ts";
import { Text } from "../../ui/fields.tsx";
import { Form } from "../../ui/form.tsx";
import { Load } from "../../ui/load.tsx";
import { Badge, Card, Notice, Page } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";

export const monthName = (month: string): string =>
  /^\d{4}-\d\d$/.test(month)
    ? new Date(month).toLocaleString("en", { month: "long", year: "numeric", timeZone: "UTC" })
    : month;

export const isOver = (month: string): boolean => month < daysAgo(0).slice(0, 7);

export const MonthBadge = ({ month, closed }: Pick<MonthSummary, "month" | "closed">) =>
  closed ? (
    <Badge tone="good">Closed</Badge>
  ) : isOver(month) ? (
    <Badge tone="warn">Over, not closed</Badge>
  ) : (
    <Badge tone="plain">Under way</Badge>
  );

export const readMonths = async () => (await get<{ months: MonthSummary[] }>("/admin/payouts")).months;

export const StatementsPage = () => (
  <Page
    title="Statements"
    about="What each creator earned, from final recounts. Close a month, and then pay it."
    actions={
      <Form<{ month?: string }> inline verb="Open" onSubmit={({ month }) => go("statement", { month })}>
        <Text name="month" label="Any month" required placeholder="YYYY-MM" />
      </Form>
    }
  >
    <Load from={() => Promise.all([readMonths(), loadConfig()])}>
      {([months, { payouts }]) => (
        <>
          {payouts.microsPerView === undefined && (
            <Notice tone="warn" action={<Link to="rates">Set a rate</Link>}>
              There is no standard rate. Views are counted, but their days wait for a rate before anyone earns from
              them.
            </Notice>
          )}
          <Card title="Months">
            <Table
              label="Months"
              rows={months}
              columns={[
                [
                  "Month",
                  ({ month }) => (
                    <Link to="statement" query={{ month }}>
                      {monthName(month)}
                    </Link>
                  ),
                ],
                ["State", (month) => <MonthBadge {...month} />],
                ["Closed at", ({ closedAt }) => closedAt && time(closedAt)],
              ]}
            />
          </Card>
        </>
      )}
    </Load>
  </Page>
);
