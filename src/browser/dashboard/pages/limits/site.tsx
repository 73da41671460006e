import { draft, edit } from "../../config/draft.ts";
import { Editing } from "../../config/editing.tsx";
import { describeLimits } from "../../config/limits.tsx";
import { plural } from "../../format.ts";
import { go, Link, type PageProps } from "../../navigation.tsx";
import type { Config, Rule, Site } from "../../replies.ts";
import { useStore } from "../../store.ts";
import { Scope, useField } from "../../ui/binding.tsx";
import { Button } from "../../ui/buttons.tsx";
import { ask } from "../../ui/dialog.tsx";
import {
  Amount,
  AS_TYPED,
  Check,
  Checks,
  type Choices,
  choicesOf,
  type FieldProps,
  Frame,
  Grid,
  Select,
  Text,
  useTyped,
} from "../../ui/fields.tsx";
import { Actions, Card, Disclosure, Empty, Note, Page } from "../../ui/parts.tsx";
import { Rows } from "../../ui/rows.tsx";
import { policyNamed } from "./policies.tsx";
import { SiteFields } from "./sites.tsx";

const METHODS = choicesOf(["GET", "POST", "PUT", "PATCH", "DELETE"]);
const NEW_RULE = { path: "/*", policy: "default", key: ["ip"] };

/** The kinds that end in a colon are followed by a name. */
const IDENTITIES: Choices = {
  ip: "Address",
  bearer: "Bearer token",
  "header:": "Header",
  "cookie:": "Cookie",
  "query:": "Query field",
};
const WITH_ADDRESS = "+ip";

/** One way to tell callers apart, such as `header:x-api-key`, or `header:x-user+ip`. */
function Identity({ index }: { index: number }) {
  const field = useField<string>(index);
  const identity = field.value ?? "ip";
  const suffix = identity.endsWith(WITH_ADDRESS) ? WITH_ADDRESS : "";
  const [, kind = "", name = ""] = /^(\w*:?)(.*)$/s.exec(identity.slice(0, identity.length - suffix.length)) ?? [];
  return (
    <Frame field={field} label={index === 0 ? "Tell callers apart by" : "Or, without that, by"} kind="long">
      {(attributes) => (
        <div class="joined spaced">
          <select
            {...attributes}
            value={kind}
            onChange={({ currentTarget: { value } }) => field.set(value === "ip" ? value : value + suffix)}
          >
            {Object.entries(IDENTITIES).map(([value, text]) => (
              <option key={value} value={value}>
                {text}
              </option>
            ))}
          </select>
          {(kind.endsWith(":") || name) && (
            <input
              {...AS_TYPED}
              aria-label={`${IDENTITIES[kind]} name`}
              placeholder="Its name"
              value={name}
              onInput={({ currentTarget }) => field.set(kind + currentTarget.value + suffix)}
            />
          )}
          {kind !== "ip" && (
            <label>
              <input
                type="checkbox"
                checked={suffix !== ""}
                onChange={() => field.set(kind + name + (suffix ? "" : WITH_ADDRESS))}
              />
              together with the address
            </label>
          )}
        </div>
      )}
    </Frame>
  );
}

function Statuses(props: FieldProps) {
  const field = useField<(number | string)[]>(props.name);
  const typed = useTyped(
    field,
    (statuses) => statuses.join(", "),
    (text) => text.match(/[^\s,;]+/g)?.map((status) => Number(status) || status),
  );
  return (
    <Frame {...props} field={field}>
      {(attributes) => <input {...attributes} {...typed} {...AS_TYPED} />}
    </Frame>
  );
}

function RuleFields({ rule, config }: { rule: Rule; config: Config }) {
  const policy = policyNamed(config, rule.policy);
  return (
    <>
      <Grid>
        <Text name="path" label="Path" hint="/login is that path alone. /api/* is all below /api." />
        <Select
          name="policy"
          label="Policy"
          choices={choicesOf(Object.keys(config.policies))}
          hint={policy && describeLimits(policy.limits)}
        />
        <Text
          name="name"
          label="Name"
          placeholder="Optional"
          hint="A named rule keeps what callers have used when you edit it."
        />
      </Grid>
      <Disclosure title="Methods, callers and cost">
        <Checks name="methods" label="Methods" choices={METHODS} hint="None ticked means all." />
        <Rows name="key" noun="identity" blank="ip">
          {(_, index) => <Identity index={index} />}
        </Rows>
        <Note>
          A client can make up a header, cookie or token, so put a rule by address behind a rule that uses one.
        </Note>
        <Check
          name="ignoreCase"
          label="Ignore letter case in the identity"
          hint="For a user name or an email address."
        />
        <Grid>
          <Select
            name="ifAbsent"
            label="With none of these identities"
            fallback="address"
            choices={{ address: "Charge the address", skip: "Skip this rule" }}
          />
          <Select
            name="scope"
            label="Budget and plan"
            fallback="rule"
            choices={{ rule: "This rule's own", caller: "The caller's, shared with the API" }}
          />
          <Amount name="cost" label="Cost of a request" placeholder="1" />
          <Statuses
            name="countStatuses"
            label="Count only these statuses"
            placeholder="All"
            hint="Such as 401, 403, to count only failed logins."
          />
        </Grid>
      </Disclosure>
    </>
  );
}

const deleteSite = (config: Config, site: Site) =>
  ask({
    title: `Stop gating ${site.host}?`,
    verb: "Delete",
    look: "danger",
    body: (
      <p>
        This removes its {plural(site.rules.length, "rule")}. Once you save, a request that is still routed to this
        Worker reaches Tallygate's own API, and not the site.
      </p>
    ),
    run() {
      edit(
        ["sites"],
        config.sites.filter(({ host }) => host !== site.host),
      );
      go("sites");
    },
  });

export function SitePage({ query }: PageProps) {
  const index = Number(query.index);
  const site = useStore(draft)?.edited.sites[index];
  return (
    <Page title={site?.host || "Site"} back={<Link to="sites">Sites</Link>}>
      <Editing>
        {(config) =>
          site ? (
            <Scope at={["sites", index]}>
              <Card title="Address">
                <Grid>
                  <SiteFields />
                </Grid>
              </Card>
              <Card
                title="Rules"
                about="Every rule that matches a request applies, and each has its own budget for each caller."
              >
                <Rows<Rule> name="rules" noun="rule" blank={NEW_RULE}>
                  {(rule, position) => (
                    <Scope at={[position]}>
                      <RuleFields rule={rule} config={config} />
                    </Scope>
                  )}
                </Rows>
              </Card>
              <Actions>
                <Button changes look="danger" onClick={() => deleteSite(config, site)}>
                  Delete this site
                </Button>
              </Actions>
            </Scope>
          ) : (
            <Empty title="There is no such site">It may have been deleted.</Empty>
          )
        }
      </Editing>
    </Page>
  );
}
