import { fieldError } from "../api.ts";
import { edit, loadConfig } from "../config/draft.ts";
import { Editing } from "../config/editing.tsx";
import { Limits } from "../config/limits.tsx";
import { saveDocument } from "../config/save.tsx";
import { SECTIONS, SETTINGS, type Setting } from "../config/settings.ts";
import { Link, type PageProps, Tabs } from "../navigation.tsx";
import type { Config } from "../replies.ts";
import { Scope, useField } from "../ui/binding.tsx";
import { Button } from "../ui/buttons.tsx";
import { ask } from "../ui/dialog.tsx";
import { Amount, AS_TYPED, Check, Checks, Duration, Frame, Grid, Lines, Select, Text } from "../ui/fields.tsx";
import { Card, Page } from "../ui/parts.tsx";

import { PoolsCard } from "./pools.tsx";

const HEADER_STYLES = {
  "draft-10": "RateLimit, drafts 8 to 11",
  "draft-12": "RateLimit, draft 12",
  "x-ratelimit": "X-RateLimit",
};

function SettingField({ setting: { path, kind, label, hint } }: { setting: Setting }) {
  const props = { name: path.at(-1) ?? "", label, hint };
  return (
    <Scope at={path.slice(0, -1)}>
      {kind === "whole" && <Amount {...props} />}
      {kind === "check" && <Check {...props} />}
      {kind === "lines" && <Lines {...props} />}
      {kind === "duration" && <Duration {...props} usualUnit="d" />}
      {typeof kind === "object" && <Select {...props} choices={kind} />}
    </Scope>
  );
}

const addCounter = ({ counters }: Config) =>
  ask({
    title: "Spread a hot counter",
    verb: "Add",
    initial: { key: "" },
    body: <Text name="key" label="The counter's key" required />,
    run({ key }) {
      if (Object.hasOwn(counters, key)) throw fieldError("key", "is listed already");
      edit(["counters", key], { stripes: 16 });
    },
  });

const LimitsSection = ({ config }: { config: Config }) => (
  <>
    <Card title="Headers">
      <Checks
        name="rateLimitHeaders"
        label="Send with each decision"
        choices={HEADER_STYLES}
        none={[]}
        hint="Choose at most one of the two drafts."
      />
    </Card>
    <Card
      title="Hot counters"
      about="A counter that takes more hits than one object can is spread over several, called stripes."
      aside={
        <Button changes onClick={() => addCounter(config)}>
          Add a counter
        </Button>
      }
    >
      {Object.keys(config.counters).map((key) => (
        <div key={key} class="inline">
          <Scope at={["counters", key]}>
            <Amount name="stripes" label={`Stripes of ${key}`} />
          </Scope>
          <Button changes look="quiet" about={key} onClick={() => edit(["counters", key], undefined)}>
            Remove
          </Button>
        </div>
      ))}
    </Card>
  </>
);

function JsonField() {
  const field = useField<string>("json");
  return (
    <Frame field={field} label="The whole configuration" kind="long">
      {(attributes) => (
        <textarea
          {...attributes}
          {...AS_TYPED}
          rows={16}
          value={field.value}
          onInput={({ currentTarget }) => field.set(currentTarget.value)}
        />
      )}
    </Frame>
  );
}

function parseJson(text: string): Config {
  try {
    return JSON.parse(text.trim());
  } catch (error) {
    throw fieldError("json", `is not valid JSON. ${(error as SyntaxError).message}`);
  }
}

/** Saves at once, and never enters the draft: the forms can draw only a document that the server has completed. */
async function editJson(): Promise<void> {
  const base = await loadConfig();
  await ask({
    title: "Edit as JSON",
    verb: "Save",
    initial: { json: JSON.stringify(base, null, 2) },
    body: <JsonField />,
    run: ({ json }) => saveDocument(base, parseJson(json)),
  });
}

export function SettingsPage({ query }: PageProps) {
  const section = query.section ?? "views";
  const settings = SETTINGS.filter((setting) => setting.section === section && setting.kind !== "custom");
  return (
    <Page
      title="Settings"
      about={
        <>
          A number that is left empty takes its default. <Link to="policies">Policies</Link>,{" "}
          <Link to="sites">sites</Link> and <Link to="rates">rates</Link> have their own pages.
        </>
      }
    >
      <Tabs label="Groups of settings" field="section" tabs={SECTIONS} />
      <Editing>
        {(config, stored) => (
          <>
            {settings.length > 0 && (
              <section class="card">
                <Grid>
                  {settings.map((setting) => (
                    <SettingField key={setting.label} setting={setting} />
                  ))}
                </Grid>
              </section>
            )}
            {section === "views" && (
              <Card title="Limits on signed-out plays" about="For each address.">
                <Scope at={["views"]}>
                  <Limits name="anonymousPlays" />
                </Scope>
              </Card>
            )}
            {section === "limits" && <LimitsSection config={config} />}
            {section === "storage" && <PoolsCard />}
            {section === "json" && (
              <Card
                title="The whole configuration"
                about="As it is stored."
                aside={
                  <Button changes onClick={editJson}>
                    Edit as JSON
                  </Button>
                }
              >
                <textarea
                  readOnly
                  rows={16}
                  aria-label="The configuration as JSON"
                  value={JSON.stringify(stored, null, 2)}
                />
              </Card>
            )}
          </>
        )}
      </Editing>
    </Page>
  );
}
