// The ways to start recounts.
import { send } from "../../api.ts";
import { daysAgo, listed, plural } from "../../format.ts";
import { Button } from "../../ui/buttons.tsx";
import { ask } from "../../ui/dialog.tsx";
import { Check, Grid, Text } from "../../ui/fields.tsx";
import { Note } from "../../ui/parts.tsx";
import { toast } from "../../ui/toast.tsx";

const started = (days?: string[]): string =>
  `${days ? `Recounting ${listed(days, 3)}` : "The recount has started"}. Follow it under Recounts.`;

/** Without `days`, the dialog asks for them. */
export const askForRecount = (days?: string[]) =>
  ask({
    title: days ? `Recount ${listed(days, 3)}?` : "Recount",
    verb: "Start",
    initial: days ? { days } : { day: daysAgo(1) },
    body: (
      <>
        {!days && (
          <>
            <Grid>
              <Text name="day" type="date" label="Day" required />
              <Text name="to" type="date" label="Up to and including" hint="Leave it empty for one day." />
            </Grid>
            <Note>
              A recount is final from 02:00 UTC on the next day. Before that it is a preview, and changes nothing.
            </Note>
          </>
        )}
        <Check
          name="restate"
          label="Use today's rates and creators"
          hint="This corrects a mistyped rate or creator, by posting the difference. Otherwise a day keeps those that it was first paid with."
        />
        <Text name="note" label="Reason" placeholder="Optional" hint="Statements show it beside any change in pay." />
      </>
    ),
    async run(values) {
      await send("POST", "/admin/recounts", values);
      return started(days);
    },
  });

async function recount(days: string[]): Promise<void> {
  await send("POST", "/admin/recounts", { days });
  toast(started(days));
}

/** A plain recount is safe to repeat, so this asks first only `withOptions`. */
export const RecountDays = ({ days, withOptions }: { days: string[]; withOptions?: boolean }) => (
  <Button changes onClick={() => (withOptions ? askForRecount : recount)(days)}>
    {`Recount ${days.length === 1 ? days[0] : plural(days.length, "day")}`}
  </Button>
);
