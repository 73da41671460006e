// Puts a caller on a plan, and keeps the plan from lifting limits that it should not.
import { send } from "../../api.ts";
import { changeConfig } from "../../config/draft.ts";
import { describeLimits } from "../../config/limits.tsx";
import { withValue } from "../../json.ts";
import type { Assignment, Config } from "../../replies.ts";
import { ask } from "../../ui/dialog.tsx";
import { Amount, Check, Checks, choicesOf, Grid, Select, Text, TimeZone } from "../../ui/fields.tsx";
import { Disclosure, Note, Notice } from "../../ui/parts.tsx";
import { policyNamed, yieldsToPlans } from "./policies.tsx";
import { describeKey, isGateKey } from "./subject.ts";

/** The policies whose place a plan would take. */
const replaceable = ({ policies }: Config, plan?: string) =>
  Object.entries(policies).filter(([name, policy]) => name !== plan && yieldsToPlans(policy));

/** The policies that seem to guard a sign-in: by their name, their lockouts, or a rule that counts only failures. */
export const likelyGuards = (config: Config): string[] =>
  replaceable(config)
    .filter(
      ([name, { penalties }]) =>
        name !== "default" &&
        (/log.?[io]n|sign.?(in|up)|auth|password|otp|2fa/i.test(name) ||
          !!penalties?.length ||
          config.sites.some(({ rules }) => rules.some((rule) => rule.policy === name && rule.countStatuses))),
    )
    .map(([name]) => name);

/** Lists what a plan replaces, with a box for each that keeps it in force. Its value is the member `keep`. */
export function KeepInForce({ config, plan }: { config: Config; plan?: string }) {
  const policies = replaceable(config, plan);
  if (policies.length === 0) return null;
  return (
    <>
      <Notice tone="warn">
        A plan takes the place of every policy below, whichever one a call asks for. That lifts a login limit too,
        unless you keep it in force.
      </Notice>
      <Checks
        name="keep"
        label="Keep in force"
        choices={Object.fromEntries(
          policies.map(([name, { limits }]) => [name, `${name} (${describeLimits(limits)})`]),
        )}
        hint="From now on, no caller's plan will replace a policy that you tick."
      />
    </>
  );
}

/** Called before a plan is assigned, so that a failure never leaves a guard lifted. */
export async function keepInForce(names: string[] = []): Promise<void> {
  if (names.length === 0) return;
  await changeConfig((latest) =>
    names
      .filter((name) => policyNamed(latest, name))
      .reduce((config, name) => withValue(config, ["policies", name, "assignable"], false), latest),
  );
}

interface Values extends Partial<Omit<Assignment, "policy">> {
  policy?: string;
  keep?: string[];
}

/** Without `key`, the dialog asks who the caller is. */
export const assignPlan = (config: Config, key?: string, current?: Assignment | null) =>
  ask<Values>({
    title: key ? `Plan of ${describeKey(key).title}` : "Put a caller on a plan",
    verb: "Save plan",
    initial: {
      key,
      policy: current?.policy ?? undefined,
      timeZone: current?.timeZone,
      billingDay: current?.billingDay,
      keep: isGateKey(key) ? [] : likelyGuards(config),
    },
    body: ({ policy }) => (
      <>
        {!key && (
          <>
            <Text
              name="key"
              label="Caller's key"
              required
              hint="For a visitor to a gated site, find them under Callers first."
            />
            <Check
              name="secret"
              label="The key is a credential"
              hint="Tick this if your servers send it as secret. Only its pseudonym is stored."
            />
          </>
        )}
        <Select
          name="policy"
          label="Plan"
          required={!key}
          choices={{ ...(key && { "": "No plan" }), ...choicesOf(Object.keys(config.policies)) }}
          hint={policy && describeLimits(policyNamed(config, policy)?.limits ?? [])}
        />
        {policy && (
          <>
            {isGateKey(key) ? (
              <Note>
                The plan applies to this visitor under this one rule, unless no plan may lift the rule's policy.
              </Note>
            ) : (
              <KeepInForce config={config} plan={policy} />
            )}
            <Disclosure title="Their own calendar" open={Boolean(current?.timeZone ?? current?.billingDay)}>
              <Grid>
                <TimeZone name="timeZone" label="Time zone" placeholder="The plan's" />
                <Amount name="billingDay" label="Day on which a month turns" placeholder="1" />
              </Grid>
            </Disclosure>
          </>
        )}
      </>
    ),
    async run({ keep, policy, ...assignment }) {
      if (policy) await keepInForce(keep?.filter((name) => name !== policy));
      await send("PUT", "/admin/assignments", policy ? { ...assignment, policy } : { key, policy: null });
      return policy ? `They are now on the plan ${policy}.` : "They no longer have a plan.";
    },
  });
