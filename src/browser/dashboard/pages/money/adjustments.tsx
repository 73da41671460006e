// Bonuses and clawbacks.
import { fieldError, get, send } from "../../api.ts";
import { loadConfig } from "../../config/draft.ts";
import { daysAgo, MICRO_DIGITS, money, time } from "../../format.ts";
import { type PageProps, Pager } from "../../navigation.tsx";
import type { Adjustment, Paged } from "../../replies.ts";
import { ask, newId } from "../../ui/dialog.tsx";
import { Amount, Grid, Select, Text } from "../../ui/fields.tsx";
import { Load } from "../../ui/load.tsx";
import { Empty, Note } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { CreatorLink } from "../views/parts.tsx";
import { monthName, readMonths } from "./statements.tsx";

interface Values {
  creator?: string;
  month: string;
  direction: string;
  micros?: number | string;
}

/** A mistyped id would otherwise become a new creator, who is owed the money. */
async function confirmCreator(creator: string): Promise<void> {
  const { videos } = await get<Paged<"videos", unknown>>("/admin/catalogue", { creator });
  const body = <p>Check the spelling and letter case of their id.</p>;
  if (videos.length === 0 && !(await ask({ title: `${creator} has no videos`, verb: "Add it anyway", body })))
    throw fieldError("creator", "has no videos in the catalogue");
}

export async function addAdjustment({ creator, month }: PageProps["query"]): Promise<void> {
  const [months, { payouts }] = await Promise.all([readMonths(), loadConfig()]);
  const open = months.filter(({ closed }) => !closed).map(({ month }) => [month, monthName(month)]);
  // One id for the dialog, so that trying again after a lost reply adds nothing twice.
  const id = newId();
  await ask<Values>({
    title: "Make an adjustment",
    verb: "Add to the statement",
    initial: { creator: creator ?? undefined, month: month ?? daysAgo(0).slice(0, 7), direction: "bonus" },
    body: (
      <>
        <Grid>
          <Text name="creator" label="Creator" required />
          <Select name="month" label="Month" choices={Object.fromEntries(open)} />
          <Select
            name="direction"
            label="Kind"
            choices={{ bonus: "Pay more (bonus)", clawback: "Pay less (clawback)" }}
          />
          <Amount name="micros" label={`Amount, ${payouts.currency}`} digits={MICRO_DIGITS} required />
        </Grid>
        <Text name="note" label="Reason" required hint="It is kept with the entry, for whoever checks the statement." />
        <Note>An adjustment cannot be edited or removed. To correct one, add its opposite.</Note>
      </>
    ),
    async run({ direction, micros, ...rest }) {
      if (typeof micros !== "number" || micros <= 0) throw fieldError("micros", "must be more than 0");
      await confirmCreator(rest.creator ?? "");
      const signed = direction === "bonus" ? micros : -micros;
      await send("POST", "/admin/adjustments", { ...rest, id, micros: signed });
      return `Added ${money(signed, payouts.currency)} for ${rest.creator} in ${monthName(rest.month)}.`;
    },
  });
}

export const Adjustments = ({ month, creator, cursor }: PageProps["query"]) => (
  <Load from={() => get<Paged<"adjustments", Adjustment>>("/admin/adjustments", { month, creator, cursor })}>
    {(page) =>
      page.adjustments.length === 0 ? (
        <Empty title="No adjustments">A bonus or a clawback appears here, with its reason.</Empty>
      ) : (
        <>
          <Table
            label="Adjustments"
            rows={page.adjustments}
            columns={[
              ["Creator", (row) => <CreatorLink id={row.creator} />],
              ["Reason", ({ note }) => note],
              ["Added", ({ at }) => <time>{time(at)}</time>],
              ["Amount", ({ micros, currency }) => money(micros, currency), "number"],
            ]}
          />
          <Pager next={page.cursor} />
        </>
      )
    }
  </Load>
);
