import { fieldError, get } from "../../api.ts";
import { edit } from "../../config/draft.ts";
import { Editing } from "../../config/editing.tsx";
import { describeLimits, Limits } from "../../config/limits.tsx";
import { count, listed, plural } from "../../format.ts";
import { go, Link, type PageProps } from "../../navigation.tsx";
import type { Assignments, Config, Policy } from "../../replies.ts";
import { Scope } from "../../ui/binding.tsx";
import { Button } from "../../ui/buttons.tsx";
import { ask, tell } from "../../ui/dialog.tsx";
import { Check, Duration, Grid, Lines, Select, Text } from "../../ui/fields.tsx";
import { Actions, Card, Disclosure, Empty, Notice, Page } from "../../ui/parts.tsx";
import { Rows } from "../../ui/rows.tsx";
import { policyNamed } from "./policies.tsx";
import { ruleTitle } from "./sites.tsx";

interface Props {
  name: string;
  policy: Policy;
  config: Config;
}

async function deletePolicy({ name, config }: Props): Promise<unknown> {
  const rules = config.sites.flatMap(({ host, rules }) =>
    rules.filter(({ policy }) => policy === name).map((rule) => `${ruleTitle(rule)} on ${host}`),
  );
  if (rules.length > 0)
    return tell(`${name} is in use`, <p>First choose another policy for these rules: {listed(rules)}.</p>);
  const { assignments, cursor } = await get<Assignments>("/admin/assignments", { policy: name });
  return ask({
    title: `Delete ${name}?`,
    verb: "Delete",
    look: "danger",
    body: (
      <>
        {assignments.length > 0 && (
          <Notice tone="warn">
            It is the plan of {cursor && "over "}
            {plural(assignments.length, "caller")}: {listed(assignments.map(({ key }) => key))}. They will get whichever
            policy each call asks for.
          </Notice>
        )}
        <p>Once you save, a call that asks for this policy by name gets an error.</p>
      </>
    ),
    run() {
      edit(["policies", name], undefined);
      go("policies");
    },
  });
}

const addOverride = ({ name, policy }: Props) =>
  ask({
    title: "Give one caller other limits",
    verb: "Add",
    initial: { caller: "" },
    body: (
      <Text name="caller" label="Key or address" required hint="For more than a few callers, put them on a plan." />
    ),
    run({ caller }) {
      if (Object.hasOwn(policy.overrides, caller)) throw fieldError("caller", "has their own limits already");
      edit(["policies", name, "overrides", caller], { limits: policy.limits });
    },
  });

const Overrides = (props: Props) => (
  <Card
    title="Callers with their own limits"
    aside={
      <Button changes onClick={() => addOverride(props)}>
        Add a caller
      </Button>
    }
  >
    {Object.entries(props.policy.overrides).map(([caller, { limits }]) => (
      <Disclosure key={caller} title={`${caller}: ${describeLimits(limits)}`}>
        <Scope at={["overrides", caller]}>
          <Limits name="limits" />
        </Scope>
        <Actions>
          <Button
            changes
            look="danger"
            about={caller}
            onClick={() => edit(["policies", props.name, "overrides", caller], undefined)}
          >
            Remove caller
          </Button>
        </Actions>
      </Disclosure>
    ))}
  </Card>
);

function PolicyForm(props: Props) {
  const { name, policy, config } = props;
  function sharedWith(limitName: string): string | undefined {
    const others = Object.entries(config.policies).filter(
      ([other, { limits }]) => other !== name && limits.some((limit) => limit.name === limitName),
    );
    return others.length > 0 ? `Shares what was used with ${listed(others.map(([other]) => other))}.` : undefined;
  }
  return (
    <Scope at={["policies", name]}>
      <Card title="Limits" about="A call must fit all of them.">
        <Limits name="limits" sharedWith={sharedWith} />
      </Card>
      <Card
        title="Blocked and exempt callers"
        about="One key, address or range, such as 192.0.2.0/24, on each line. Blocking wins."
      >
        <div class="columns">
          <Lines name="blocked" label="Always refuse" hint={`${count(policy.blocked.length)} listed`} />
          <Lines name="exempt" label="Never limit" hint={`${count(policy.exempt.length)} listed`} />
        </div>
      </Card>
      <Card title="Lockouts" about="Each refusal locks the caller out for the next step, and the last step repeats.">
        <Rows name="penalties" noun="step" blank="1m" optional>
          {(_, index) => (
            <Grid>
              <Duration name={index} label={`Step ${index + 1}`} />
            </Grid>
          )}
        </Rows>
      </Card>
      <Overrides {...props} />
      <Card title="Behaviour">
        <Check
          name="assignable"
          label="A caller's plan replaces this policy"
          hint="Leave this off for a login limit, or any other that no plan should lift."
        />
        <Check
          name="shadow"
          label="Trial (shadow mode)"
          hint="Allow every call, and count the ones that would be refused."
        />
        <Check name="totals" label="Count its calls in each caller's totals" />
        <Grid>
          <Select
            name="onFailure"
            label="If the limiter does not answer"
            choices={{ open: "Allow the call", closed: "Refuse the call" }}
            fallback="open"
          />
          <Duration name="timeout" label="Wait for the limiter for" units={{ ms: "milliseconds", s: "seconds" }} />
          <Select
            name="consistency"
            label="Counting"
            choices={{ exact: "Exact", leased: "Leased" }}
            fallback="exact"
            hint="Leased is faster for a key that is hot worldwide, and can be slightly off."
          />
        </Grid>
      </Card>
      {name !== "default" && (
        <Actions>
          <Button changes look="danger" onClick={() => deletePolicy(props)}>
            Delete this policy
          </Button>
        </Actions>
      )}
    </Scope>
  );
}

export const PolicyPage = ({ query }: PageProps) => {
  const name = query.name ?? "default";
  return (
    <Page
      title={name}
      back={<Link to="policies">Policies</Link>}
      actions={
        <Link to="plans" query={{ policy: name }}>
          Callers on this plan
        </Link>
      }
    >
      <Editing>
        {(config) => {
          const policy = policyNamed(config, name);
          return policy ? (
            <PolicyForm name={name} policy={policy} config={config} />
          ) : (
            <Empty title="There is no such policy">It may have been deleted.</Empty>
          );
        }}
      </Editing>
    </Page>
  );
};
