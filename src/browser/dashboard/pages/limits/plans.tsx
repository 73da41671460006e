import { get } from "../../api.ts";
import { loadConfig } from "../../config/draft.ts";
import { plural } from "../../format.ts";
import { type PageProps, Pager } from "../../navigation.tsx";
import type { Assignments, Config } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { ask } from "../../ui/dialog.tsx";
import { choicesOf, Select } from "../../ui/fields.tsx";
import { Filter } from "../../ui/form.tsx";
import { Load } from "../../ui/load.tsx";
import { Badge, Card, Empty, Page } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { type Upload, UploadFields, upload } from "../../ui/upload.tsx";
import { assignPlan, KeepInForce, keepInForce, likelyGuards } from "./assign.tsx";
import { CallerLink } from "./parts.tsx";
import { PolicyLink, policyNamed } from "./policies.tsx";

const importPlans = (config: Config) =>
  ask<Upload & { keep?: string[] }>({
    title: "Import plans",
    verb: "Import",
    initial: { keep: likelyGuards(config) },
    body: (
      <>
        <UploadFields>Columns: key and policy, and optionally time zone, billing day and secret.</UploadFields>
        <KeepInForce config={config} />
      </>
    ),
    async run({ file, keep }) {
      await keepInForce(keep);
      return upload<{ assigned: number }>(
        "PUT",
        "/admin/assignments",
        file,
        ({ assigned }) => `Saved the plans of ${plural(assigned, "caller")}.`,
      );
    },
  });

const PlansTable = ({ assignments, config }: Assignments & { config: Config }) => (
  <Table
    label="Callers on a plan"
    rows={assignments}
    rowKey={({ key }) => key}
    columns={[
      ["Caller", ({ key }) => <CallerLink stored={key} />],
      [
        "Plan",
        ({ policy }) =>
          policy && policyNamed(config, policy) ? (
            <PolicyLink name={policy} />
          ) : (
            <span>
              {policy} <Badge tone="bad">Deleted</Badge>
            </span>
          ),
      ],
      [
        "Calendar",
        ({ timeZone, billingDay }) =>
          [timeZone, billingDay && `months turn on day ${billingDay}`].filter(Boolean).join(", ") || "The plan's",
      ],
      [
        "Actions",
        (row) => (
          <Button
            changes
            look="quiet"
            about={`the plan of ${row.key}`}
            onClick={() => assignPlan(config, row.key, row)}
          >
            Change
          </Button>
        ),
        "actions",
      ],
    ]}
  />
);

export const PlansPage = ({ query: { policy, cursor } }: PageProps) => (
  <Page
    title="Plans"
    about="A caller's plan is a policy that takes the place of the one that their calls ask for."
    actions={
      <>
        <Button changes onClick={async () => importPlans(await loadConfig())}>
          Import a file
        </Button>
        <Button changes look="primary" onClick={async () => assignPlan(await loadConfig())}>
          Put a caller on a plan
        </Button>
      </>
    }
  >
    <Load from={() => Promise.all([get<Assignments>("/admin/assignments", { policy, cursor }), loadConfig()])}>
      {([page, config]) => (
        <Card
          title="Callers on a plan"
          aside={
            <Filter>
              <Select
                name="policy"
                label="Show plan"
                choices={{ "": "All", ...choicesOf(Object.keys(config.policies)) }}
              />
            </Filter>
          }
        >
          {page.assignments.length > 0 ? (
            <PlansTable {...page} config={config} />
          ) : (
            <Empty title={policy ? "Nobody is on this plan" : "Nobody is on a plan"}>
              Add a policy for each plan that you sell, and then put callers on it.
            </Empty>
          )}
          <Pager next={page.cursor} />
        </Card>
      )}
    </Load>
  </Page>
);
