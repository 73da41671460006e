import { download } from "../api.ts";
import { duration, time, words } from "../format.ts";
import { useHealth } from "../health.tsx";
import { Link } from "../navigation.tsx";
import type { Health } from "../replies.ts";
import { Button } from "../ui/buttons.tsx";
import { Loaded } from "../ui/load.tsx";
import { Card, Columns, Facts, Figure, Note, Notice, Page } from "../ui/parts.tsx";
import { RecountDays } from "./money/recount-days.tsx";

/** Where each problem is mended. */
const REMEDIES: Record<string, [to: string, text: string]> = {
  plan_missing: ["plans", "See the plans"],
  open_cases: ["cases", "Review the cases"],
};

function ProblemNotice({ problem: { code, detail, days } }: { problem: Health["problems"][number] }) {
  const [to, text] = REMEDIES[code] ?? [];
  return (
    <Notice tone="warn" action={days ? <RecountDays days={days} /> : to && <Link to={to}>{text}</Link>}>
      {detail}
    </Notice>
  );
}

const Unreadable = () => <Note>This could not be read. The Worker's log has the cause.</Note>;

function LastRecount({ health: { lastRecount, unreachable } }: { health: Health }) {
  if (unreachable.includes("lastRecount")) return <Unreadable />;
  if (!lastRecount) return <Note>No final recount yet. One runs every night, for each day that had views.</Note>;
  const { day, status, startedAt, finishedAt, error } = lastRecount;
  return (
    <>
      <Facts>
        <Figure label="Day" value={day} />
        <Figure label="State" value={words(status)} hint={time(finishedAt ?? startedAt)} />
      </Facts>
      {error && <Notice tone="bad">{error}</Notice>}
    </>
  );
}

function Figures({ health }: { health: Health }) {
  const { backlog, degraded, openHolds, openCases } = health;
  return (
    <Columns>
      <Card title="Waiting for a verdict">
        <Facts>
          <Figure
            label="Open holds"
            value={openHolds ?? "Unknown"}
            hint={
              <Link to="holds" query={{ status: "open" }}>
                See the holds
              </Link>
            }
          />
          <Figure
            label="Open cases"
            value={openCases ?? "Unknown"}
            hint={
              <Link to="cases" query={{ status: "open" }}>
                See the cases
              </Link>
            }
          />
        </Facts>
        <Note>The checker decides a hold within minutes. A case waits for a person.</Note>
      </Card>
      <Card title="Last final recount" aside={<Link to="recounts">All recounts</Link>}>
        <LastRecount health={health} />
      </Card>
      <Card title="Backlog">
        {backlog ? (
          <Facts>
            <Figure label="Oldest entry" value={backlog.ageMs > 0 ? duration(backlog.ageMs) : "None"} />
            <Figure label="Totals waiting" value={backlog.totals} />
            <Figure label="Views waiting" value={backlog.views} />
          </Facts>
        ) : (
          <Unreadable />
        )}
        <Note>What waits to be written to D1 and R2. It is safe on disk, and drains by itself after an outage.</Note>
      </Card>
      <Card title="Calls decided without the limiter">
        {degraded ? (
          <Facts>
            <Figure label="This hour" value={degraded.thisHour} />
            <Figure label="Last 24 hours" value={degraded.lastDay} />
          </Facts>
        ) : (
          <Unreadable />
        )}
        <Note>The limiter did not answer in time, so each policy allowed or refused the call as it is set to.</Note>
      </Card>
    </Columns>
  );
}

export function OverviewPage() {
  const reading = useHealth();
  return (
    <Page
      title="Overview"
      about="What needs you, and how Tallygate is doing."
      actions={<Button onClick={() => download("metrics.txt", "/admin/metrics")}>Download metrics</Button>}
    >
      <Loaded from={reading}>
        {(health) => (
          <>
            {health.problems.map((problem) => (
              <ProblemNotice key={problem.detail} problem={problem} />
            ))}
            {health.problems.length === 0 && !reading.error && (
              <Notice tone="good">Nothing needed attention at {time(health.checkedAt)}.</Notice>
            )}
            <Figures health={health} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
