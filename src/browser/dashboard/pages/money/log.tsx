import { download, get, path, send, withQuery } from "../../api.ts";
import { daysAgo, listed, plural, time, words } from "../../format.ts";
import { type PageProps, Pager } from "../../navigation.tsx";
import type { Erasure, Import, ImportReceipt, Imports } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { ask } from "../../ui/dialog.tsx";
import { Text, TimeZone } from "../../ui/fields.tsx";
import { Form } from "../../ui/form.tsx";
import { Load } from "../../ui/load.tsx";
import { Actions, Badge, Card, Empty, Note, Page, type Tone } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { type Upload, UploadFields, upload } from "../../ui/upload.tsx";
import { RecountDays } from "./recount-days.tsx";

const REFRESH_MS = 5000;
const TONES: Record<string, Tone> = { running: "warn", complete: "good", failed: "bad" };

const importViews = () =>
  ask<Upload & { timeZone?: string }>({
    title: "Import past views",
    verb: "Import",
    body: (
      <>
        <UploadFields>
          Columns: id, video and at, and any of viewer, ip, network, device, country and account created at.
        </UploadFields>
        <TimeZone
          name="timeZone"
          label="Time zone"
          placeholder="Optional"
          hint="For times that have no offset of their own."
        />
        <Note>
          Imported views are paid like any others. If they were paid elsewhere, first set the first paid day under
          Rates.
        </Note>
      </>
    ),
    run: ({ file, timeZone }) =>
      upload<ImportReceipt>(
        "POST",
        withQuery("/admin/log", { timeZone }),
        file,
        ({ imported, days }) =>
          `Imported ${plural(imported, "view")} on ${plural(days.length, "day")}. They count once those days are recounted.`,
      ),
  });

const undoImport = ({ id, imported, days }: Import) =>
  ask({
    title: "Undo this import?",
    verb: "Undo the import",
    look: "danger",
    body: (
      <p>
        Its {plural(imported, "view")} on {listed(days)} leave the counts and the pay when those days are recounted.
      </p>
    ),
    async run() {
      await send("DELETE", path`/admin/imports/${id}`);
      return "Undone. Recount its days now, or tonight's run will.";
    },
  });

const eraseViewer = () =>
  ask({
    title: "Erase a viewer",
    verb: "Erase for good",
    look: "danger",
    body: (
      <>
        <Text name="viewer" label="Their account id" required />
        <p>
          Afterwards no line of the log can be tied to them, their device or their address. Counts and pay stay the
          same. This cannot be undone, and does not reach your backups.
        </p>
      </>
    ),
    async run(values) {
      await send("POST", "/admin/erasures", values);
      return "The erasure has started. It takes a few minutes at least.";
    },
  });

const ImportsTable = ({ imports }: Imports) => (
  <Table
    label="Imports"
    rows={imports}
    rowKey={({ id }) => id}
    columns={[
      [
        "Imported",
        ({ at, voided }) => (
          <>
            {time(at)} {voided && <Badge tone="plain">Undone</Badge>}
          </>
        ),
      ],
      ["Days", ({ days }) => listed(days, 3)],
      ["Views", ({ imported }) => imported, "number"],
      [
        "Actions",
        (row) => (
          <Actions>
            <RecountDays days={row.days} />
            {!row.voided && (
              <Button changes look="quiet" about={`the import of ${time(row.at)}`} onClick={() => undoImport(row)}>
                Undo
              </Button>
            )}
          </Actions>
        ),
        "actions",
      ],
    ]}
  />
);

const ErasuresTable = ({ erasures }: { erasures: Erasure[] }) => (
  <Table
    label="Erasures"
    rows={erasures}
    columns={[
      [
        "Started",
        ({ startedAt, id }) => (
          <>
            {time(startedAt)}
            <small>{id}</small>
          </>
        ),
      ],
      [
        "State",
        ({ status, error }) => (
          <>
            <Badge tone={TONES[status] ?? "plain"}>{words(status)}</Badge> {error}
          </>
        ),
      ],
    ]}
  />
);

export const LogPage = ({ query: { cursor } }: PageProps) => (
  <Page title="View log" about="Every view is a line in the log, and creators are paid from it.">
    <Card
      title="Imports"
      aside={
        <Button changes look="primary" onClick={importViews}>
          Import views
        </Button>
      }
    >
      <Load from={() => get<Imports>("/admin/imports", { cursor })}>
        {(page) => (
          <>
            {page.imports.length > 0 ? (
              <ImportsTable {...page} />
            ) : (
              <Empty title="Nothing has been imported">Bring in past views from the system that you used before.</Empty>
            )}
            <Pager next={page.cursor} />
          </>
        )}
      </Load>
    </Card>
    <Card title="Export a day" about="As JSON lines, with viewers, devices and addresses as pseudonyms.">
      <Form
        inline
        verb="Download"
        initial={{ day: daysAgo(1) }}
        onSubmit={({ day }) => download(`views-${day}.jsonl`, "/admin/log", { day })}
      >
        <Text name="day" type="date" label="Day" required />
      </Form>
    </Card>
    <Card
      title="Erasures"
      aside={
        <Button changes look="danger" onClick={eraseViewer}>
          Erase a viewer
        </Button>
      }
      about="For a viewer who asks to be forgotten. The record of an erasure does not name them."
    >
      <Load from={() => get<{ erasures: Erasure[] }>("/admin/erasures")} everyMs={REFRESH_MS}>
        {({ erasures }) => erasures.length > 0 && <ErasuresTable erasures={erasures} />}
      </Load>
    </Card>
  </Page>
);
