// Where keys and videos are kept, and the last step of an upgrade.
import { get, send } from "../api.ts";
import { time } from "../format.ts";
import { Button } from "../ui/buttons.tsx";
import { ask } from "../ui/dialog.tsx";
import { Load } from "../ui/load.tsx";
import { Card, Facts, Figure, Notice } from "../ui/parts.tsx";

interface Layout {
  pools: number;
  upgrade: { poolingFrom: string; finished: boolean } | null;
}

const finishUpgrade = () =>
  ask({
    title: "Finish the upgrade?",
    verb: "Finish",
    look: "danger",
    body: (
      <p>
        Callers keep their plans. Any other caller who has not called since the upgrade starts afresh, so first wait
        until your longest limit's window has passed.
      </p>
    ),
    async run() {
      let step: { finished: boolean; cursor?: string } = { finished: false };
      while (!step.finished) step = await send("POST", "/admin/storage/finish-upgrade", { cursor: step.cursor });
      return "The upgrade is finished.";
    },
  });

function Upgrade({ poolingFrom }: { poolingFrom: string }) {
  if (Date.parse(poolingFrom) > Date.now())
    return <Notice tone="plain">This deployment was just upgraded. Pooling begins at {time(poolingFrom)}.</Notice>;
  return (
    <Notice
      tone="plain"
      action={
        <Button changes onClick={finishUpgrade}>
          Finish the upgrade
        </Button>
      }
    >
      Since the upgrade, pools also look for each unknown key where the earlier version kept it. That costs one more
      call.
    </Notice>
  );
}

export const PoolsCard = () => (
  <Card title="In force">
    <Load from={() => get<Layout>("/admin/storage")}>
      {({ pools, upgrade }) => (
        <>
          <Facts>
            <Figure label="Pools" value={pools} hint="for keys, and as many for videos" />
          </Facts>
          {upgrade && !upgrade.finished && <Upgrade {...upgrade} />}
        </>
      )}
    </Load>
  </Card>
);
