// Finds a caller by key, address or credential, without putting what was typed in any URL.
import { useState } from "preact/hooks";
import { lookUp } from "../../api.ts";
import { go } from "../../navigation.tsx";
import type { CallerMatches } from "../../replies.ts";
import { choicesOf, Select, Text } from "../../ui/fields.tsx";
import { Form } from "../../ui/form.tsx";
import { Card, Empty, Notice } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { CallerLink, DecisionBadge } from "./parts.tsx";
import { rememberSubject } from "./subject.ts";

function Matches({ callers }: CallerMatches) {
  if (callers.length === 0)
    return (
      <Empty title="Never seen">
        No call has used this key, address or credential. Letter case matters. For a rule that joins two identities,
        join their values with +.
      </Empty>
    );
  return (
    <Table
      label="Matching callers"
      rows={callers}
      columns={[
        ["Caller", ({ key }) => <CallerLink stored={key} />],
        ["Next call", ({ decision }) => <DecisionBadge decision={decision} />],
      ]}
    />
  );
}

export function CallerSearch() {
  const [found, setFound] = useState<CallerMatches | undefined>(undefined);
  const [sites, setSites] = useState<string[]>([]);

  async function search({ text = "", site }: { text?: string; site?: string }): Promise<void> {
    setFound(undefined);
    const matches = await lookUp<CallerMatches>("/admin/callers/search", { text, site });
    for (const { key, subject } of matches.callers) rememberSubject(key, subject);
    if (matches.sitesLeftOut.length > 0) setSites(matches.sitesLeftOut);
    const [only, another] = matches.callers;
    if (only && !another && matches.sitesLeftOut.length === 0) go("key", { key: only.key });
    else setFound(matches);
  }

  return (
    <Card
      title="Find a caller"
      about="Addresses and credentials are stored only as pseudonyms, so the lists below cannot show them. Search to find one."
    >
      <div class="search">
        <Form inline verb="Find" look="primary" onSubmit={search}>
          <Text name="text" label="Key, address or credential" required exact />
          {sites.length > 0 && (
            <Select name="site" label="Site" choices={{ "": "The first sites", ...choicesOf(sites) }} />
          )}
        </Form>
      </div>
      <div class="stack" aria-live="polite">
        {found && found.sitesLeftOut.length > 0 && (
          <Notice tone="warn">There are too many rules to search at once. Choose a site to search the others.</Notice>
        )}
        {found && <Matches {...found} />}
      </div>
    </Card>
  );
}
