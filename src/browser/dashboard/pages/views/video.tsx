import { get, path } from "../../api.ts";
import { count, duration, percent, plural } from "../../format.ts";
import { Link, type PageProps } from "../../navigation.tsx";
import type { VideoDetail } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { SecondsChart } from "../../ui/chart.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Bar, Card, Empty, Figure, Notice, Page, Stats, type Tone } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";
import { OwnerLinks, VideoLink } from "./parts.tsx";
import { editVideo } from "./register.tsx";

const REFRESH_MS = 2000;

type Term = [name: string, why: string, views: number, tone: Tone];

/** Each line but the last is one term of the sum that gives the last. */
const termsOf = (video: VideoDetail): Term[] => [
  ["Reports", "Sent by players", video.received, "plain"],
  ["Repeats", "The viewer had already counted in that hour", -video.repeats, "plain"],
  ["Bots", "The browser declared itself a bot", -video.bots, "plain"],
  ["Pending", "Waiting a few seconds for the burst checker", -video.pending, "warn"],
  ["Held", "Waiting for an open hold's verdict", -video.held, "warn"],
  ["Rejected", "Part of a burst that was rejected", -video.rejected, "bad"],
  ["Recounted", "Imported views, and what final recounts added or took away", video.corrected, "plain"],
  ["Carried over", "Counted before Tallygate", video.carriedViews, "plain"],
  ["Public count", "What viewers see", video.views, "good"],
];

function sourcesOf({ received, corrected, carriedViews }: VideoDetail): string {
  const sources = [
    received > 0 && `from ${plural(received, "report")}`,
    corrected > 0 && `${count(corrected)} imported or added by recounts`,
    corrected < 0 && `${count(-corrected)} taken away by recounts`,
    carriedViews > 0 && `${count(carriedViews)} carried over`,
  ];
  return sources.filter(Boolean).join(", ") || "no views yet";
}

function Breakdown({ video }: { video: VideoDetail }) {
  const terms = termsOf(video);
  const most = Math.max(...terms.map(([, , views]) => Math.abs(views)));
  return (
    <Table
      label="Why views did or did not count"
      rows={terms}
      columns={[
        [
          "Views",
          ([name, why]) => (
            <>
              {name}
              <small>{why}</small>
            </>
          ),
        ],
        ["Share", ([, , views, tone]) => <Bar part={Math.abs(views)} whole={most} tone={tone} />, "bar"],
        ["Count", ([, , views]) => views || 0, "number"],
      ]}
    />
  );
}

function Details({ video }: { video: VideoDetail }) {
  const { views, received, held, rejected, creator, shares, durationMs, promoted, shards, series, botAgents } = video;
  const suspect = held + rejected;
  return (
    <>
      {!creator && !shares && (
        <Notice
          tone="warn"
          action={
            <Button changes onClick={() => editVideo(video)}>
              Name its creator
            </Button>
          }
        >
          This video has no creator, so nobody is paid for its views.
        </Notice>
      )}
      <Stats>
        <Figure label="Public count" value={views} hint={sourcesOf(video)} />
        <Figure
          label="Held or rejected"
          value={suspect}
          hint={received > 0 && `${percent(suspect / received)} of reports`}
        />
        <Figure
          label="Creator"
          value={<OwnerLinks {...video} />}
          hint={[durationMs && `${duration(durationMs)} long`, promoted && "promoted"].filter(Boolean).join(", ")}
        />
        {shards > 1 && <Figure label="Split into" value={plural(shards, "part")} hint="to spread its load" />}
      </Stats>
      <Card
        title="Accepted views a second"
        aside={
          <>
            <Link to="holds" query={{ video: video.video }}>
              Holds on this video
            </Link>
            <Link to="cases" query={{ video: video.video }}>
              Cases on this video
            </Link>
          </>
        }
      >
        <SecondsChart lines={[{ label: "Accepted views", tone: "good", values: series }]} />
      </Card>
      <Card title="Why views did or did not count">
        <Breakdown video={video} />
      </Card>
      {botAgents.length > 0 && (
        <Card
          title="Recently taken for bots"
          about={
            <>
              If one of these is a real player, allow it under <Link to="config">Settings</Link>.
            </>
          }
        >
          <Table
            label="Recently taken for bots"
            rows={botAgents}
            columns={[
              ["User agent", ({ agent }) => <code>{agent || "None"}</code>],
              ["Reports", ({ reports }) => reports, "number"],
            ]}
          />
        </Card>
      )}
    </>
  );
}

export function VideoPage({ query }: PageProps) {
  const id = query.id ?? "";
  const loading = useLoad(() => get<VideoDetail>(path`/admin/videos/${id}`), REFRESH_MS);
  const { data } = loading;
  return (
    <Page
      title={id}
      back={<Link to="videos">Videos</Link>}
      about={data?.seen && "Live. A view reaches the public count within 20 seconds, unless it is held."}
      actions={
        data && (
          <Button changes onClick={() => editVideo(data)}>
            {data.seen ? "Edit" : "Add to the catalogue"}
          </Button>
        )
      }
    >
      <Loaded from={loading}>
        {(video) =>
          video.seen ? (
            <Details video={video} />
          ) : (
            <Empty title="Never seen">
              No view has named this video, and it is not in the catalogue.{" "}
              {id.trim() !== id ? (
                <>
                  Its id has a space at one end. Did you mean <VideoLink id={id.trim()} />?
                </>
              ) : (
                "Check its spelling and letter case."
              )}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
