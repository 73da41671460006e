import { fieldError } from "../../api.ts";
import { edit } from "../../config/draft.ts";
import { Editing } from "../../config/editing.tsx";
import { listed } from "../../format.ts";
import { go, Link } from "../../navigation.tsx";
import type { Config, Rule } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { ask } from "../../ui/dialog.tsx";
import { Text } from "../../ui/fields.tsx";
import { Card, Empty, Page } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";

export const ruleTitle = ({ name, path }: Rule): string => name ?? path;

export const SiteFields = () => (
  <>
    <Text
      name="host"
      label="Host"
      required
      placeholder="shop.example"
      hint="The name that visitors use. Route it to this Worker."
    />
    <Text
      name="origin"
      label="Forward to"
      placeholder="https://origin.example"
      hint="Empty means the zone's own origin."
    />
  </>
);

const addSite = ({ sites }: Config) =>
  ask({
    title: "Add a site",
    verb: "Add",
    initial: { host: "" },
    body: <SiteFields />,
    run(site) {
      if (sites.some(({ host }) => host?.toLowerCase() === site.host.toLowerCase()))
        throw fieldError("host", "is listed already. Add rules to that site.");
      edit(["sites"], [...sites, { ...site, rules: [] }]);
      go("site", { index: String(sites.length) });
    },
  });

export const SitesPage = () => (
  <Page
    title="Sites"
    about="The gate limits a site's requests before they reach it, with no change to the site's code."
  >
    <Editing>
      {(config) => (
        <Card
          title="Gated sites"
          aside={
            <Button changes look="primary" onClick={() => addSite(config)}>
              Add a site
            </Button>
          }
        >
          {config.sites.length === 0 ? (
            <Empty title="No site is gated">Add a site, and then a rule for each path that you want to limit.</Empty>
          ) : (
            <Table
              label="Sites"
              rows={[...config.sites.entries()]}
              columns={[
                [
                  "Host",
                  ([index, { host }]) => (
                    <Link to="site" query={{ index: String(index) }}>
                      {host || "No host yet"}
                    </Link>
                  ),
                ],
                ["Forwards to", ([, { origin }]) => origin ?? "The zone's origin"],
                ["Rules", ([, { rules }]) => listed(rules.map(ruleTitle)) || "None"],
              ]}
            />
          )}
        </Card>
      )}
    </Editing>
  </Page>
);
