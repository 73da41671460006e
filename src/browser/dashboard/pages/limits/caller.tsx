import { useState } from "preact/hooks";
import { loadConfig } from "../../config/draft.ts";
import { describeLimits } from "../../config/limits.tsx";
import { count, listed, time } from "../../format.ts";
import { Link, type PageProps } from "../../navigation.tsx";
import type { Config } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { SecondsChart } from "../../ui/chart.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Card, Empty, Figure, Notice, Page, Stats } from "../../ui/parts.tsx";
import { assignPlan } from "./assign.tsx";
import { addCredit, balancesIn, block, isListedAsBlocked, unblock } from "./caller-actions.tsx";
import { Budget, type CallerProps } from "./caller-budget.tsx";
import { DecisionBadge, reasonText } from "./parts.tsx";
import { PolicyLink, policyNamed } from "./policies.tsx";
import { describeKey, inspectCaller, isGateKey } from "./subject.ts";

const REFRESH_MS = 4000;

/** An entry that names this caller alone can be removed from here. A range affects others too, so it cannot. */
function Blocked({ stored, policies, config }: { stored: string; policies: string[]; config: Config }) {
  const removable = policies.filter((policy) => isListedAsBlocked(config, stored, policy));
  const action =
    removable.length > 0 ? (
      <Button changes onClick={() => unblock(stored, removable)}>
        Unblock
      </Button>
    ) : (
      <Link to="policy" query={{ name: policies[0] }}>
        Open the block list
      </Link>
    );
  return (
    <Notice tone="bad" action={action}>
      They are blocked under {listed(policies)}.
    </Notice>
  );
}

/** Says what refuses the caller now, or else what last did. */
function Refusals({ caller, config }: CallerProps) {
  const { key, budgets, lastRefusal } = caller;
  const refusing = budgets.filter(
    ({ decision, inUse }) => inUse && !decision.allowed && decision.reason !== "degraded",
  );
  const blocking = refusing.filter(({ decision }) => decision.reason === "blocked").map(({ policy }) => policy);
  return (
    <>
      {blocking.length > 0 && <Blocked stored={key} policies={blocking} config={config} />}
      {refusing
        .filter(({ policy }) => !blocking.includes(policy))
        .map(({ policy, decision }) => (
          <Notice key={policy} tone="bad">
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

function PlanFigure({ caller: { assignment }, config }: CallerProps) {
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
