// What an operator can do to one caller. Each asks first, and says what will change.
import { fieldError, send } from "../../api.ts";
import { changeConfig } from "../../config/draft.ts";
import { count, listed } from "../../format.ts";
import { withValue } from "../../json.ts";
import type { CallerDetail, Config, Decision } from "../../replies.ts";
import { ask, newId } from "../../ui/dialog.tsx";
import { Amount, Check, Checks, choicesOf, Select } from "../../ui/fields.tsx";
import { Note } from "../../ui/parts.tsx";
import { policyNamed } from "./policies.tsx";
import { describeKey, isGateKey, subjectOf } from "./subject.ts";

const nameOf = (key: string): string => describeKey(key).title;

/** What a reset would forget. Policies can share a limit, which is then listed once. */
function Forgotten({ decisions }: { decisions: Decision[] }) {
  const used = decisions
    .flatMap(({ limits }) => limits)
    .filter(({ kind, remaining, limit }) => kind !== "balance" && remaining < limit)
    .map(
      ({ name, remaining, limit, unit }) =>
        `${name}: ${count(limit - remaining)} of ${count(limit)} ${unit ?? "requests"} used`,
    );
  const lines = [
    ...new Set(used),
    ...(decisions.some(({ reason }) => reason === "locked_out") ? ["Their lockout"] : []),
  ];
  if (lines.length === 0) return <p>They have used nothing at the moment.</p>;
  return (
    <div>
      <p>This is forgotten, and cannot be put back:</p>
      <ul>
        {lines.map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ul>
    </div>
  );
}

async function reset(key: string, policy?: string): Promise<string> {
  await send("POST", "/limit/reset", { key, policy });
  return `Reset ${policy ?? "all limits"} for ${nameOf(key)}.`;
}

export const resetPolicy = (key: string, policy: string, decision: Decision) =>
  ask({
    title: `Reset ${policy} for ${nameOf(key)}?`,
    verb: "Reset",
    look: "danger",
    body: (
      <>
        <Forgotten decisions={[decision]} />
        <Note>Prepaid credit, blocks and recorded usage stay as they are.</Note>
      </>
    ),
    run: () => reset(key, policy),
  });

export const resetAll = ({ key, budgets }: CallerDetail) =>
  ask({
    title: `Reset all limits for ${nameOf(key)}?`,
    verb: "Reset all",
    look: "danger",
    body: (
      <>
        <Forgotten decisions={budgets.map(({ decision }) => decision)} />
        <Note>
          Monthly quotas start afresh too, and so do limits that came with their calls. Prepaid credit, blocks and
          recorded usage stay.
        </Note>
      </>
    ),
    run: () => reset(key),
  });

/** The ways in which a block list can name this caller, and nobody else. */
function entriesFor(key: string): string[] {
  const subject = subjectOf(key);
  return [key, subject.identity ?? subject.key ?? key];
}

export const isListedAsBlocked = (config: Config, key: string, policy: string): boolean =>
  policyNamed(config, policy)?.blocked.some((entry) => entriesFor(key).includes(entry)) ?? false;

const changeBlocked = (policies: string[], change: (blocked: string[]) => string[]) =>
  changeConfig((latest) =>
    policies.reduce((config, name) => {
      const policy = policyNamed(config, name);
      return policy ? withValue(config, ["policies", name, "blocked"], change(policy.blocked)) : config;
    }, latest),
  );

export const block = (config: Config, { key, budgets }: CallerDetail) =>
  ask<{ policies?: string[] }>({
    title: `Block ${nameOf(key)}?`,
    verb: "Block",
    look: "danger",
    initial: {
      policies: isGateKey(key)
        ? budgets.filter(({ inUse }) => inUse).map(({ policy }) => policy)
        : Object.keys(config.policies),
    },
    body: (
      <>
        <Checks name="policies" label="Refuse their calls under" choices={choicesOf(Object.keys(config.policies))} />
        {isGateKey(key) && (
          <Note>
            This blocks them on this one rule. To block an address or a range on every rule, add it to the policy's own
            list.
          </Note>
        )}
      </>
    ),
    async run({ policies }) {
      if (!policies) throw fieldError("policies", "Choose at least one policy.");
      await changeBlocked(policies, (blocked) => [...new Set([...blocked, key])]);
      return `Blocked ${nameOf(key)} under ${listed(policies)}.`;
    },
  });

export const unblock = (key: string, policies: string[]) =>
  ask({
    title: `Unblock ${nameOf(key)}?`,
    verb: "Unblock",
    body: <p>This takes them off the block list of {listed(policies)}. The usual limits then apply to them again.</p>,
    async run() {
      await changeBlocked(policies, (blocked) => blocked.filter((entry) => !entriesFor(key).includes(entry)));
      return `Unblocked ${nameOf(key)} under ${listed(policies)}.`;
    },
  });

/** The names of the prepaid balances that policies spend. */
export function balancesIn({ policies }: Config): string[] {
  const limits = Object.values(policies).flatMap(({ limits, overrides }) => [
    limits,
    ...Object.values(overrides).map((each) => each.limits),
  ]);
  return [...new Set(limits.flat().flatMap(({ algorithm, name }) => (algorithm === "balance" && name ? [name] : [])))];
}

export function addCredit(config: Config, key: string) {
  const names = balancesIn(config);
  // One id for the dialog, so that trying again after a lost reply adds nothing twice.
  const id = newId();
  return ask<{ name?: string; deduct?: boolean }>({
    title: `Credit for ${nameOf(key)}`,
    verb: "Apply",
    initial: { name: names[0] },
    body: (
      <>
        <Select name="name" label="Balance" choices={choicesOf(names)} />
        <Amount name="amount" label="Amount" required hint="Credit never expires, and a reset leaves it alone." />
        <Check name="deduct" label="Take this amount away instead" hint="To correct a mistake or a refund." />
      </>
    ),
    async run({ deduct, ...grant }) {
      const { balance } = await send<{ balance: number }>("POST", "/admin/grants", {
        ...grant,
        key,
        id,
        deduct: deduct || undefined,
      });
      return `Their ${grant.name} balance is now ${count(balance)}.`;
    },
  });
}
