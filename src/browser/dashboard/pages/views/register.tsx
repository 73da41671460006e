// Names a video's creators, and its other facts.
import { fieldError, path, send } from "../../api.ts";
import type { CatalogueVideo } from "../../replies.ts";
import { Scope } from "../../ui/binding.tsx";
import { ask } from "../../ui/dialog.tsx";
import { Amount, Check, Duration, Grid, Text } from "../../ui/fields.tsx";
import { Note } from "../../ui/parts.tsx";
import { Rows } from "../../ui/rows.tsx";

interface Holder {
  creator?: string;
  share?: number;
}

interface Values {
  video?: string;
  creator?: string;
  isShared?: boolean;
  shares: Holder[];
  duration?: string;
  carriedViews?: number;
  promoted?: boolean;
}

function valuesOf({ video, creator, shares, durationMs, carriedViews, promoted }: Partial<CatalogueVideo>): Values {
  const holders = Object.entries(shares ?? {}).map(([creator, share]) => ({ creator, share }));
  return {
    video,
    creator: creator ?? undefined,
    isShared: holders.length > 0,
    shares: holders.length > 0 ? holders : [{ creator: creator ?? undefined, share: 50 }, { share: 50 }],
    duration: durationMs ? `${durationMs / 1000}s` : undefined,
    carriedViews: carriedViews || undefined,
    promoted,
  };
}

function ownersOf({ isShared, creator, shares }: Values) {
  if (!isShared) return { creator: creator ?? null };
  const byCreator = Object.fromEntries(shares.map(({ creator, share }) => [creator, share]));
  if (Object.keys(byCreator).length < shares.length) throw fieldError("shares", "A creator is listed twice.");
  return { shares: byCreator };
}

/** Edits `current`, or adds a video. A video that is added keeps any stored fact whose field is left empty. */
export const editVideo = (current?: CatalogueVideo, creator?: string) =>
  ask<Values>({
    title: current ? `Edit ${current.video}` : "Add a video",
    verb: "Save",
    initial: valuesOf(current ?? { creator }),
    body: ({ isShared }) => (
      <>
        {!current && <Text name="video" label="Video" required hint="The id that your player sends." />}
        {!isShared && (
          <Text
            name="creator"
            label="Creator"
            required={!current}
            hint="Who is paid. Use the id that they have as a viewer, so that their own views earn nothing."
          />
        )}
        <Check name="isShared" label="Split the earnings between creators" />
        {isShared && (
          <Rows<Holder> name="shares" noun="creator" blank={{}}>
            {(_, index) => (
              <Scope at={[index]}>
                <div class="inline">
                  <Text name="creator" label="Creator" required />
                  <Amount name="share" label="Percent" required />
                </div>
              </Scope>
            )}
          </Rows>
        )}
        <Grid>
          <Duration
            name="duration"
            label="Length"
            units={{ s: "seconds", m: "minutes", h: "hours" }}
            hint="Needed only under 30 seconds."
          />
          <Amount
            name="carriedViews"
            label="Views from before Tallygate"
            placeholder="0"
            hint="Shown, and never paid."
          />
        </Grid>
        <Check
          name="promoted"
          label="We send new accounts to this video"
          hint="Their being new is then no sign of fraud."
        />
        {current?.creator && (
          <Note>
            Days that were already paid keep their creator, until you recount them at today's rates and creators.
          </Note>
        )}
      </>
    ),
    async run(values) {
      const { video = "", duration, carriedViews, promoted } = values;
      const cleared = current && { duration: duration ?? null, carriedViews: carriedViews ?? 0 };
      await send("PUT", path`/admin/videos/${video}`, {
        ...ownersOf(values),
        duration,
        carriedViews,
        promoted,
        ...cleared,
      });
      return `Saved ${video}.`;
    },
  });
