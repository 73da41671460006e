import { download, get } from "../../api.ts";
import { duration, plural } from "../../format.ts";
import { go, type PageProps, Pager } from "../../navigation.tsx";
import type { CatalogueVideo, Paged } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { ask } from "../../ui/dialog.tsx";
import { Text } from "../../ui/fields.tsx";
import { Form } from "../../ui/form.tsx";
import { Load } from "../../ui/load.tsx";
import { Card, Empty, Page } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { type Upload, UploadFields, upload } from "../../ui/upload.tsx";
import { OwnerLinks, VideoLink } from "./parts.tsx";
import { editVideo } from "./register.tsx";

const importCatalogue = () =>
  ask<Upload>({
    title: "Import a catalogue",
    verb: "Import",
    body: <UploadFields>Columns: video, and any of creator, shares, duration and carried views.</UploadFields>,
    run: ({ file }) =>
      upload<{ saved: number }>("POST", "/admin/catalogue", file, ({ saved }) => `Saved ${plural(saved, "video")}.`),
  });

/** The whole catalogue, or one creator's part of it. */
export const CatalogueCard = ({ creator, cursor }: PageProps["query"]) => (
  <Card
    title="Videos"
    aside={
      <>
        <Button
          about="of the videos"
          onClick={() => download("catalogue.csv", "/admin/catalogue", { creator, format: "csv" })}
        >
          Download CSV
        </Button>
        <Button changes onClick={() => editVideo(undefined, creator ?? undefined)}>
          Add a video
        </Button>
      </>
    }
  >
    <Load from={() => get<Paged<"videos", CatalogueVideo>>("/admin/catalogue", { creator, cursor })}>
      {(page) => (
        <>
          {page.videos.length === 0 ? (
            <Empty title={creator ? "No video has this creator" : "The catalogue is empty"}>
              {creator
                ? "Check the spelling and letter case of their id."
                : "Views count without it, but nobody is paid for a video until it has a creator."}
            </Empty>
          ) : (
            <Table
              label="Catalogue"
              rows={page.videos}
              rowKey={({ video }) => video}
              columns={[
                ["Video", ({ video }) => <VideoLink id={video} />],
                ["Creator", (row) => <OwnerLinks {...row} />],
                ["Length", ({ durationMs }) => (durationMs ? duration(durationMs) : ""), "number"],
                ["Views carried over", ({ carriedViews }) => carriedViews, "number"],
                [
                  "Actions",
                  (row) => (
                    <Button changes look="quiet" about={row.video} onClick={() => editVideo(row)}>
                      Edit
                    </Button>
                  ),
                  "actions",
                ],
              ]}
            />
          )}
          <Pager next={page.cursor} />
        </>
      )}
    </Load>
  </Card>
);

export const CataloguePage = ({ query: { cursor } }: PageProps) => (
  <Page
    title="Catalogue"
    about="Who is paid for each video."
    actions={
      <Button changes onClick={importCatalogue}>
        Import a file
      </Button>
    }
  >
    <Card
      title="Find a creator"
      about="See their videos and earnings, make an adjustment, or give them a link to their statements."
    >
      <div class="search">
        <Form<{ id?: string }> inline verb="Open" look="primary" onSubmit={({ id }) => go("creator", { id })}>
          <Text name="id" label="Creator" required />
        </Form>
      </div>
    </Card>
    <CatalogueCard cursor={cursor} />
  </Page>
);
