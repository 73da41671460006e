import { get, send } from "../../api.ts";
import { listed, time } from "../../format.ts";
import { type PageProps, Pager } from "../../navigation.tsx";
import type { Bot, Paged } from "../../replies.ts";
import { Button } from "../../ui/buttons.tsx";
import { ask } from "../../ui/dialog.tsx";
import { Select, Text } from "../../ui/fields.tsx";
import { Load } from "../../ui/load.tsx";
import { Card, Empty, Note, Page } from "../../ui/parts.tsx";
import { Table } from "../../ui/table.tsx";

const KINDS: Record<string, string> = {
  viewer: "Account id",
  device: "Device id",
  pseudonym: "Pseudonym from the log",
};

const EFFECT = "Counts and pay change when tonight's run recounts the recent days.";

interface Listing {
  removed?: boolean;
  /** Days that are too old for the nightly run. */
  uncoveredDays: string[];
}

async function changeList(method: "POST" | "DELETE", bot: object): Promise<string> {
  const { removed, uncoveredDays } = await send<Listing>(method, "/admin/bots", bot);
  if (removed === false) throw new Error("That is not on the list. Check its spelling and letter case.");
  const older = uncoveredDays.length > 0 ? ` Recount ${listed(uncoveredDays, 3)} yourself, if it was active then.` : "";
  return `${removed ? "Unlisted" : "Listed"}. ${EFFECT}${older}`;
}

const list = (bot: object) => changeList("POST", bot);
const unlist = (bot: object) => changeList("DELETE", bot);

const askForBot = (verb: string, run: (bot: object) => Promise<string>) =>
  ask<{ kind: string; [kind: string]: string }>({
    title: `${verb} a bot`,
    verb,
    initial: { kind: "viewer" },
    body: ({ kind }) => (
      <>
        <Select name="kind" label="Known by" choices={KINDS} />
        <Text name={kind} label={KINDS[kind] ?? kind} required />
        <Note>{EFFECT}</Note>
      </>
    ),
    run: (values) => run({ [values.kind]: values[values.kind] }),
  });

const confirmUnlisting = ({ pseudonym }: Bot) =>
  ask({
    title: `Unlist ${pseudonym.slice(0, 8)}?`,
    verb: "Unlist",
    body: <p>{EFFECT}</p>,
    run: () => unlist({ pseudonym }),
  });

export const BotsPage = ({ query: { cursor } }: PageProps) => (
  <Page
    title="Bots"
    about="Recounts drop the views of these accounts, devices and addresses. Only their pseudonyms are stored."
    actions={
      <>
        <Button changes onClick={() => askForBot("Unlist", unlist)}>
          Unlist a bot
        </Button>
        <Button changes look="primary" onClick={() => askForBot("List", list)}>
          List a bot
        </Button>
      </>
    }
  >
    <Card title="Listed bots">
      <Load from={() => get<Paged<"bots", Bot>>("/admin/bots", { cursor })}>
        {(page) => (
          <>
            {page.bots.length === 0 ? (
              <Empty title="No bots are listed">
                Browsers that declare themselves bots are dropped anyway. List the ones that your own checks find.
              </Empty>
            ) : (
              <Table
                label="Bots"
                rows={page.bots}
                rowKey={({ pseudonym }) => pseudonym}
                columns={[
                  ["Pseudonym", ({ pseudonym }) => <code>{pseudonym}</code>],
                  ["Known by", ({ kind }) => KINDS[kind]],
                  ["Listed", ({ listedAt }) => <time>{time(listedAt)}</time>],
                  [
                    "Actions",
                    (bot) => (
                      <Button changes look="quiet" about={bot.pseudonym} onClick={() => confirmUnlisting(bot)}>
                        Unlist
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
  </Page>
);
