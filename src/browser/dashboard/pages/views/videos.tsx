import { get } from "../../api.ts";
import { count, daysAgo, plural } from "../../format.ts";
import { go, Link, type PageProps } from "../../navigation.tsx";
import type { Imports, Recounts, TopVideo } from "../../replies.ts";
import { Text } from "../../ui/fields.tsx";
import { Filter, Form } from "../../ui/form.tsx";
import { Load } from "../../ui/load.tsx";
import { Bar, Card, Empty, Page } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { RecountDays } from "../money/recount-days.tsx";
import { OwnerLinks, VideoLink } from "./parts.tsx";

const REFRESH_MS = 15_000;

const SNIPPET = `<script src="${location.origin}/player.js" defer></script>
<video data-tallygate="VIDEO_ID" src="…" controls></video>`;

/** This list holds live reports, so a day without any may still have views that were imported. */
function NoLiveViews({ day }: { day: string }) {
  const load = () => Promise.all([get<Recounts>("/admin/recounts", { day }), get<Imports>("/admin/imports")]);
  return (
    <Load from={load}>
      {([{ recounts }, { imports }]) => {
        const counted = recounts.find(({ status, final }) => status === "complete" && final);
        if (counted && counted.logged > 0)
          return (
            <Empty title="This day's views are in the log">
              They were imported, or the day's ranking is no longer kept. Its{" "}
              <Link to="recount" query={{ id: counted.id }}>
                recount
              </Link>{" "}
              found {plural(counted.logged, "view")}, {count(counted.payable)} of them payable. See each video in the{" "}
              <Link to="statement" query={{ month: day.slice(0, 7), tab: "videos" }}>
                month's statement
              </Link>
              .
            </Empty>
          );
        if (imports.some(({ days }) => days.includes(day)))
          return (
            <Empty title="This day's views were imported">
              They count once the day is recounted, which happens tonight. <RecountDays days={[day]} />
            </Empty>
          );
        return (
          <>
            <Empty title="No views on this day">
              Run <code>npm run demo</code>, or add this to a page and watch for 30 seconds.
            </Empty>
            <pre>{SNIPPET}</pre>
          </>
        );
      }}
    </Load>
  );
}

export function VideosPage({ query }: PageProps) {
  const day = query.day ?? daysAgo(0);
  return (
    <Page
      title="Videos"
      about="The top 50 of one UTC day."
      actions={
        <Filter defaults={{ day }}>
          <Text name="day" type="date" label="Day" />
        </Filter>
      }
    >
      <Card
        title="Find a video"
        about={
          <>
            To find a creator's videos, use the <Link to="catalogue">catalogue</Link>.
          </>
        }
      >
        <div class="search">
          <Form<{ id?: string }> inline verb="Open" look="primary" onSubmit={({ id }) => go("video", { id })}>
            <Text name="id" label="Video" required exact />
          </Form>
        </div>
      </Card>
      <Card title="Busiest videos">
        <Load from={() => get<{ videos: TopVideo[] }>("/admin/videos", { day })} everyMs={REFRESH_MS}>
          {({ videos }) =>
            videos.length === 0 ? (
              <NoLiveViews day={day} />
            ) : (
              <Table
                label="Busiest videos"
                rows={videos}
                rowKey={({ video }) => video}
                columns={[
                  ["Video", ({ video }) => <VideoLink id={video} />],
                  ["Creator", (row) => <OwnerLinks {...row} />],
                  ["Share", ({ received }) => <Bar part={received} whole={videos[0]?.received ?? 0} />, "bar"],
                  ["Reports", ({ received }) => received, "number"],
                  ["Repeats and bots", ({ received, accepted }) => received - accepted, "number"],
                ]}
              />
            )
          }
        </Load>
      </Card>
    </Page>
  );
}
