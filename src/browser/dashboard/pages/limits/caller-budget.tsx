// What a caller has left under one policy.
import { useState } from "preact/hooks";
import { count, duration } from "../../format.ts";
import type { CallerDetail, Config, LimitStatus } from "../../replies.ts";
import { Bind } from "../../ui/binding.tsx";
import { Button } from "../../ui/buttons.tsx";
import { choicesOf, Select } from "../../ui/fields.tsx";
import { Badge, Bar, Card, Note } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { resetAll, resetPolicy } from "./caller-actions.tsx";
import { DecisionBadge } from "./parts.tsx";
import { PolicyLink, policyNamed, yieldsToPlans } from "./policies.tsx";

export interface CallerProps {
  caller: CallerDetail;
  config: Config;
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

export function Budget({ caller, config, onChoose }: CallerProps & { onChoose(policy: string): void }) {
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
