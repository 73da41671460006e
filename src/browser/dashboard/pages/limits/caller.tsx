import { useState } from "preact/hooks";
import { loadConfig } from "../../config/draft.ts";
import { describeLimits } from "../../config/limits.tsx";
import { count, duration, time } from "../../format.ts";
import { Link, type PageProps } from "../../navigation.tsx";
import type { CallerDetail, Config, LimitStatus } from "../../replies.ts";
import { Bind } from "../../ui/binding.tsx";
import { Button } from "../../ui/buttons.tsx";
import { SecondsChart } from "../../ui/chart.tsx";
import { choicesOf, Select } from "../../ui/fields.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Badge, Bar, Card, Empty, Figure, Note, Notice, Page, Stats } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { assignPlan } from "./assign.tsx";
import { addCredit, balancesIn, block, isListedAsBlocked, resetAll, resetPolicy, unblock } from "./caller-actions.tsx";
import { DecisionBadge, reasonText } from "./parts.tsx";
import { PolicyLink, policyNamed, yieldsToPlans } from "./policies.tsx";
import { describeKey, inspectCaller, isGateKey } from "./subject.ts";

const REFRESH_MS = 4000;

interface Props {
  caller: CallerDetail;
  config: Config;
}

/** Says what refuses the caller now, or else what last did. */
function Refusals({ caller, config }: Props) {
  const { key, budgets, lastRefusal } = caller;
  const refusing = budgets.filter(
    ({ decision, inUse }) => inUse && !decision.allowed && decision.reason !== "degraded",
  );
  return (
    <>
      {refusing.map(({ policy, decision }) => (
        <Notice
          key={policy}
          tone="bad"
          action={
            decision.reason !== "blocked" ? undefined : isListedAsBlocked(config, key, policy) ? (
              <Button changes about={`under ${policy}`} onClick={() => unblock(key, policy)}>
                Unblock
              </Button>
            ) : (
              <Link to="policy" query={{ name: policy }}>
                Open its block list
              </Link>
            )
          }
        >
          Calls under <PolicyLink name={policy} /> are refused: <DecisionBadge decision={decision} />
        </Notice>
      ))}
      {lastRefusal && !refusing.some(({ policy }) => policy === lastRefusal.policy) && (
        <Notice tone="warn">
          Last refused at {time(lastRefusal.at)}, under{" "}
          {lastRefusal.policy ? <PolicyLink name={lastRefusal.policy} /> : "limits that came with the call"}:{" "}
          {reasonText(lastRefusal.reason).toLowerCase()}.
          {lastRefusal.reason === "blocked" && " A block by address shows below only when you search for that address."}
        </Notice>
      )}
    </>
  );
}

function remainingOf({ kind, remaining, limit, unit }: LimitStatus): string {
  return `${count(remaining)}${kind === "balance" ? "" : ` of ${count(limit)}`}${unit ? ` ${unit}` : ""}`;
}

const LimitsTable = ({ limits }: { limits: LimitStatus[] }) => (
  <Table
    label="Budget"
    rows={limits}
    columns={[
      [
        "Limit",
        ({ name, kind, windowMs }) => (
          <>
            {name}
            <small>
              {kind === "balance"
                ? "prepaid credit"
                : kind === "concurrency"
                  ? "calls in flight"
                  : `over ${duration(windowMs)}`}
            </small>
          </>
        ),
      ],
      ["Share left", ({ remaining, limit }) => <Bar part={remaining} whole={limit} />, "bar"],
      ["Remaining", remainingOf, "number"],
      [
        "Full again",
        ({ kind, resetMs }) => (kind === "balance" ? "with credit" : resetMs > 0 ? `in ${duration(resetMs)}` : "now"),
        "number",
      ],
    ]}
  />
);

/** The policy that an operator most likely came to see. */
function likelyPolicy({ budgets, lastRefusal, assignment }: CallerDetail): string {
  const tests: ((budget: (typeof budgets)[number]) => boolean)[] = [
    ({ decision, inUse }) => inUse && !decision.allowed,
    ({ policy }) => policy === lastRefusal?.policy,
    ({ policy }) => policy === assignment?.policy,
    ({ inUse }) => inUse,
  ];
  return (tests.map((test) => budgets.find(test)).find(Boolean) ?? budgets[0])?.policy ?? "default";
}

function Budget({ caller, config, onChoose }: Props & { onChoose(policy: string): void }) {
  // Chosen once, so that the policy does not change under the Reset button.
  const [policy, setPolicy] = useState(() => likelyPolicy(caller));
  const decision = caller.budgets.find((budget) => budget.policy === policy)?.decision;
  const settings = policyNamed(config, policy);
  const plan = caller.assignment?.policy;
  const isReplaced = plan && plan !== policy && policyNamed(config, plan) && settings && yieldsToPlans(settings);
  // The decision is made without the caller's address, so it misses a block by address.
  const { lastRefusal } = caller;
  const mayBeBlocked =
    decision?.allowed &&
    lastRefusal?.reason === "blocked" &&
    lastRefusal.policy === policy &&
    !!settings?.blocked.length;
  function choose(_: unknown, chosen: unknown): void {
    setPolicy(String(chosen));
    onChoose(String(chosen));
  }
  return (
    <Card
      title={
        <>
          Budget{" "}
          {decision &&
            (mayBeBlocked ? <Badge tone="warn">Last refused as blocked</Badge> : <DecisionBadge decision={decision} />)}
        </>
      }
    >
      <div class="inline">
        <Bind value={{ policy }} errors={[]} onChange={choose}>
          <Select name="policy" label="Policy" choices={choicesOf(Object.keys(config.policies))} />
        </Bind>
        <Button changes disabled={!decision} onClick={() => decision && resetPolicy(caller.key, policy, decision)}>
          Reset this policy
        </Button>
        <Button changes onClick={() => resetAll(caller)}>
          Reset all limits
        </Button>
      </div>
      {isReplaced && (
        <Note>
          Their plan, <PolicyLink name={plan} />, takes the place of {policy}, so these are the plan's limits.
        </Note>
      )}
      {!decision && <Note>Loading…</Note>}
      {decision && decision.limits.length > 0 && <LimitsTable limits={decision.limits} />}
    </Card>
  );
}

function PlanFigure({ caller: { assignment }, config }: Props) {
  if (!assignment?.policy) return <Figure label="Plan" value="None" hint="Each call names its policy" />;
  const { policy, timeZone, billingDay } = assignment;
  const settings = policyNamed(config, policy);
  const terms = [
    settings ? describeLimits(settings.limits) : "This policy no longer exists",
    timeZone,
    billingDay && `months turn on day ${billingDay}`,
  ];
  return <Figure label="Plan" value={<PolicyLink name={policy} />} hint={terms.filter(Boolean).join(", ")} />;
}

function NeverSeen({ stored }: { stored: string }) {
  const trimmed = stored.trim();
  return (
    <Empty title="Never seen">
      No call has used this key.{" "}
      {trimmed !== stored ? (
        <>
          It has a space at one end. Did you mean{" "}
          <Link to="key" query={{ key: trimmed }}>
            {trimmed}
          </Link>
          ?
        </>
      ) : (
        <>
          Check its spelling and letter case, or <Link to="keys">search again</Link>.
        </>
      )}
    </Empty>
  );
}

export function CallerPage({ query }: PageProps) {
  const key = query.key ?? "";
  const [chosenPolicy, setChosenPolicy] = useState<string | undefined>(undefined);
  const inspection = useLoad(() => inspectCaller(key, chosenPolicy), REFRESH_MS, chosenPolicy);
  const configuration = useLoad(loadConfig);
  const [caller, config] = [inspection.data, configuration.data];
  const { title, detail } = describeKey(key);
  return (
    <Page
      title={title}
      back={<Link to="keys">Callers</Link>}
      about={
        detail && (
          <>
            {isGateKey(key) ? `Under the rule ${detail}. ` : ""}Stored as <code>{key}</code>
          </>
        )
      }
      actions={
        caller &&
        config && (
          <>
            <Button changes onClick={() => assignPlan(config, caller.key, caller.assignment)}>
              Change plan
            </Button>
            {balancesIn(config).length > 0 && (
              <Button changes onClick={() => addCredit(config, caller.key)}>
                Add credit
              </Button>
            )}
            <Button changes look="danger" onClick={() => block(config, caller)}>
              Block
            </Button>
          </>
        )
      }
    >
      <Loaded
        from={{
          ...inspection,
          error: inspection.error ?? configuration.error,
          data: caller && config && { caller, config },
        }}
      >
        {(props) => {
          const { seen, totals, recent } = props.caller;
          if (!seen) return <NeverSeen stored={key} />;
          return (
            <>
              <Refusals {...props} />
              <Stats>
                <PlanFigure {...props} />
                <Figure label="Hits" value={totals.hits} hint="all time" />
                <Figure label="Allowed" value={totals.allowed} hint="all time" />
                <Figure
                  label="Refused"
                  value={totals.denied}
                  hint={totals.shadowed > 0 ? `and ${count(totals.shadowed)} only in a trial` : "all time"}
                />
              </Stats>
              <Budget {...props} onChoose={setChosenPolicy} />
              <Card
                title="Calls a second"
                aside={
                  <Link to="usage" query={{ key: props.caller.key }}>
                    Usage by day
                  </Link>
                }
              >
                <SecondsChart
                  lines={[
                    { label: "Hits", tone: "good", values: recent.hits },
                    { label: "Refusals", tone: "bad", values: recent.refused },
                  ]}
                />
              </Card>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
