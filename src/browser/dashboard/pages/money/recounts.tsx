import { get } from "../../api.ts";
import { count, time, words } from "../../format.ts";
import { Link, type PageProps, Pager } from "../../navigation.tsx";
import type { Recount, Recounts } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { Text } from "../../ui/fields.tsx";
import { Filter } from "../../ui/form.tsx";
import { Load } from "../../ui/load.tsx";
import { Badge, Card, Empty, Page } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { askForRecount } from "./recount-days.tsx";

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

export function State({ status, final, unpaidBecause, progress: { stage, done, total } }: Recount) {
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

export const startOf = ({ trigger, startedAt }: Recount): string =>
  `${time(startedAt)}${trigger === "cron" ? ", nightly" : ""}`;

export const RecountsPage = ({ query: { day, cursor } }: PageProps) => (
  <Page
    title="Recounts"
    about="Each night, a recount works out from the log which views are paid."
    actions={
      <Button changes look="primary" onClick={() => askForRecount()}>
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
