import { get, path, send } from "../../api.ts";
import { clock, count, daysBetween, percent, plural, time, words } from "../../format.ts";
import { Link, type PageProps, Pager } from "../../navigation.tsx";
import type { Hold, Paged, Recount, Recounts } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { ask } from "../../ui/dialog.tsx";
import { Select, Text } from "../../ui/fields.tsx";
import { Filter } from "../../ui/form.tsx";
import { Load, useLoad } from "../../ui/load.tsx";
import { Actions, Badge, Card, Empty, Facts, Figure, Page, type Tone } from "../../ui/parts.tsx";
import { useSteady } from "../../ui/steady.ts";
import { RecountDays } from "../money/recount-days.tsx";
import { VideoLink } from "./parts.tsx";

const REFRESH_MS = 5000;
/** Each day is one call. Older verdicts have been applied by a nightly run. */
const CHECKED_DAYS = 10;

const TONES: Record<string, Tone> = { open: "warn", released: "good", rejected: "bad" };

const REASONS: Record<string, string> = {
  burst: "Nothing showed an honest cause, so the checker rejected the suspect views.",
  small_crowd: "The burst ended small, as a lecture hall would, so the checker released it.",
  broad_rise: "Other networks rose with this one, so the checker released it.",
};

const readHolds = (query: PageProps["query"]) => get<Paged<"holds", Hold>>("/admin/holds", query);

const daysOf = ({ from, until }: Hold): string[] => daysBetween(from, until ?? from);

/** The hold's days whose last final recount began before the verdict, and so did not apply it. */
function staleDays(hold: Hold, recounts: Recount[]): string[] {
  const { decidedAt } = hold;
  if (!decidedAt) return [];
  return daysOf(hold).filter((day) => {
    const last = recounts.find((run) => run.day === day && run.final && run.status !== "failed");
    return last !== undefined && last.startedAt < decidedAt;
  });
}

/** The recounts of the days whose holds an operator decided most recently. */
function useRecounts(holds: Hold[]): Recount[] {
  const decided = holds
    .filter(({ decidedAt }) => decidedAt)
    .sort((a, b) => Date.parse(`${b.decidedAt}`) - Date.parse(`${a.decidedAt}`));
  const days = [...new Set(decided.flatMap(daysOf))].slice(0, CHECKED_DAYS);
  const load = () => Promise.all(days.map((day) => get<Recounts>("/admin/recounts", { day })));
  return useLoad(load, undefined, days.join()).data?.flatMap(({ recounts }) => recounts) ?? [];
}

function decide({ id, video, views }: Hold, verdict: "release" | "reject") {
  const effect = verdict === "release" ? "become public, and are paid" : "are neither counted nor paid";
  return ask({
    title: `${words(verdict)} the hold on ${video}?`,
    verb: words(verdict),
    look: verdict === "reject" ? "danger" : "primary",
    body: (
      <>
        <p>
          Its {plural(views, "suspect view")} {effect}. You can change the verdict later.
        </p>
        <Text name="note" label="Note" placeholder="Optional" />
      </>
    ),
    async run(values) {
      await send("POST", path`/admin/holds/${id}`, { ...values, verdict });
      return `${verdict === "release" ? "Released" : "Rejected"} the hold on ${video}.`;
    },
  });
}

function Outcome({ hold, recounts }: { hold: Hold; recounts: Recount[] }) {
  const { reason, decidesAt, decidedAt, note } = hold;
  const days = staleDays(hold, recounts);
  if (days.length > 0)
    return (
      <p>
        <span>
          <strong>A recount is needed.</strong> Its day was counted before this verdict, so counts and pay have not
          changed yet.
        </span>{" "}
        <RecountDays days={days} />
      </p>
    );
  if (!reason)
    return (
      <p>
        The public count is paused.{" "}
        {decidesAt ? `The checker will decide by ${clock(decidesAt)}` : "The checker will decide shortly"}, unless you
        do first.
      </p>
    );
  return (
    <p>
      {decidedAt ? `An operator gave the verdict at ${time(decidedAt)}.` : (REASONS[reason] ?? words(reason))}{" "}
      {note && `“${note}”`}
    </p>
  );
}

function HoldCard({ hold, recounts }: { hold: Hold; recounts: Recount[] }) {
  const { id, video, status, network, prefixes, evidence, from, until } = hold;
  return (
    <Card title={<VideoLink id={video} />} aside={<Badge tone={TONES[status] ?? "plain"}>{words(status)}</Badge>}>
      <Facts>
        <Figure
          label="Suspect views"
          value={hold.views}
          hint={`${count(evidence.alreadyShown)} more were already public`}
        />
        <Figure
          label="Network"
          value={network.startsWith("AS") ? network : `Unnamed ${network.slice(0, 6)}`}
          hint={hold.wholeNetworkFrom ? "all of it" : `${count(prefixes.length)} of its address ranges`}
        />
        <Figure
          label="Its views a minute"
          value={evidence.viewsPerMinute}
          hint={`of ${count(evidence.totalPerMinute)}; usually ${count(Math.round(evidence.usualPerMinute))} in all`}
        />
        <Figure
          label="Its share"
          value={percent(evidence.viewsPerMinute / evidence.totalPerMinute)}
          hint={`usually ${percent(evidence.usualShare)}`}
        />
        <Figure
          label={`Began ${from.slice(0, 10)}`}
          value={clock(from)}
          hint={until ? `until ${clock(until)}` : "and goes on"}
        />
      </Facts>
      <div class="outcome">
        <Outcome hold={hold} recounts={recounts} />
        <Actions>
          <Button
            changes
            about={`hold ${id} on ${video}`}
            disabled={status === "released"}
            onClick={() => decide(hold, "release")}
          >
            Release
          </Button>
          <Button
            changes
            look="danger"
            about={`hold ${id} on ${video}`}
            disabled={status === "rejected"}
            onClick={() => decide(hold, "reject")}
          >
            Reject
          </Button>
        </Actions>
      </div>
    </Card>
  );
}

function HoldList({ holds, isFiltered }: { holds: Hold[]; isFiltered: boolean }) {
  const { rows: listed, arrived, left, showAll } = useSteady(holds);
  // A hold that has left the filter keeps its place, so its video's holds are read apart from the list.
  const videos = [...new Set(left.map(({ video }) => video))];
  const apart = useLoad(
    () => Promise.all(videos.map((video) => readHolds({ video }))),
    undefined,
    left.map(({ id }) => id).join(),
  );
  const current = apart.data?.flatMap((page) => page.holds) ?? [];
  const rows = listed.map((hold) => (left.includes(hold) && current.find(({ id }) => id === hold.id)) || hold);
  const recounts = useRecounts(rows);
  if (rows.length === 0)
    return isFiltered ? (
      <Empty title="No holds match">
        Widen the filter, or <Link to="holds">see all holds</Link>.
      </Empty>
    ) : (
      <Empty title="No holds">
        One opens when a video's views jump, mostly from one network. There is nothing to do until then.
      </Empty>
    );
  return (
    <>
      <Actions>
        <Button look={arrived.length > 0 ? "primary" : "quiet"} onClick={showAll}>
          {arrived.length > 0 ? `Show ${plural(arrived.length, "new hold")}` : "Refresh the list"}
        </Button>
      </Actions>
      {rows.map((hold) => (
        <HoldCard key={hold.id} hold={hold} recounts={recounts} />
      ))}
    </>
  );
}

export const HoldsPage = ({ query: { video, status, cursor } }: PageProps) => (
  <Page
    title="Holds"
    about="Suspected bursts of views, newest first."
    actions={
      <Filter>
        <Text name="video" label="Video" placeholder="Any" />
        <Select
          name="status"
          label="Status"
          choices={{ "": "Any", open: "Open", released: "Released", rejected: "Rejected" }}
        />
      </Filter>
    }
  >
    <Load from={() => readHolds({ video, status, cursor })} everyMs={REFRESH_MS}>
      {(page) => (
        <>
          <HoldList holds={page.holds} isFiltered={Boolean(video || status)} />
          <Pager next={page.cursor} />
        </>
      )}
    </Load>
  </Page>
);
