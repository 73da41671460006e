import { fieldError } from "../../api.ts";
import { edit } from "../../config/draft.ts";
import { Editing } from "../../config/editing.tsx";
import { describeLimits, NEW_LIMIT } from "../../config/limits.tsx";
import { count } from "../../format.ts";
import { member } from "../../json.ts";
import { go, Link } from "../../navigation.tsx";
import type { Config, Policy } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { ask } from "../../ui/dialog.tsx";
import { Select, Text } from "../../ui/fields.tsx";
import { Actions, Badge, Card, Page } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";

export const policyNamed = ({ policies }: Config, name: string) => member(policies, name) as Policy | undefined;

/** Whether a caller's plan takes this policy's place. */
export const yieldsToPlans = ({ assignable, shadow }: Policy): boolean => assignable && !shadow;

const PURPOSES = {
  usage: "Usage, which a caller's plan can raise",
  guard: "A guard that no plan lifts, such as logins",
};

export const PolicyLink = ({ name }: { name: string }) => (
  <Link to="policy" query={{ name }}>
    {name}
  </Link>
);

const addPolicy = (config: Config) =>
  ask({
    title: "Add a policy",
    verb: "Add",
    initial: { name: "", purpose: "" },
    body: (
      <>
        <Text
          name="name"
          label="Name"
          required
          hint="Your servers and your sites' rules ask for the policy by this name."
        />
        <Select name="purpose" label="What it limits" choices={PURPOSES} required />
      </>
    ),
    run({ name, purpose }) {
      const existing = policyNamed(config, name);
      if (existing)
        throw fieldError(
          "name",
          `is taken by a policy of ${describeLimits(existing.limits)}. Choose another name, or edit that one.`,
        );
      const defaults = {
        overrides: {},
        exempt: [],
        blocked: [],
        onFailure: "open",
        timeout: "1s",
        consistency: "exact",
      };
      edit(["policies", name], {
        limits: [NEW_LIMIT],
        ...defaults,
        shadow: false,
        totals: true,
        assignable: purpose === "usage",
      });
      go("policy", { name });
    },
  });

const Summary = ({ policy }: { policy: Policy }) => (
  <Actions>
    {describeLimits(policy.limits)}
    {policy.shadow && <Badge tone="warn">Trial</Badge>}
    {!policy.assignable && <Badge tone="plain">No plan lifts it</Badge>}
    {policy.blocked.length > 0 && <Badge tone="bad">{count(policy.blocked.length)} blocked</Badge>}
    {policy.exempt.length > 0 && <Badge tone="good">{count(policy.exempt.length)} exempt</Badge>}
  </Actions>
);

export const PoliciesPage = () => (
  <Page
    title="Policies"
    about="A policy is a named set of limits. Any policy can also be given to a caller as their plan."
  >
    <Editing>
      {(config) => (
        <Card
          title="All policies"
          aside={
            <Button changes look="primary" onClick={() => addPolicy(config)}>
              Add a policy
            </Button>
          }
        >
          <Table
            label="Policies"
            rows={Object.entries(config.policies)}
            columns={[
              ["Policy", ([name]) => <PolicyLink name={name} />],
              ["Allows", ([, policy]) => <Summary policy={policy} />],
            ]}
          />
        </Card>
      )}
    </Editing>
  </Page>
);
