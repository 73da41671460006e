// The two rules that no client can see. These checks alone look at what objects store.
import { claim } from "./claims.js";

/** A ring keeps a second and a count for each of 300 buckets. */
const RING_NUMBERS = 600;

/** The rule that a durable write broke, if any. */
export function faultInWrite(before, after, { videoBacklog }) {
  const [old, row] = [before.get("state"), after.get("state")];
  if (!row) return undefined;
  if (old?.state.life === row.state.life && row.clockMs < old.clockMs) return "Rule 4: stored time ran backwards";
  if (row.state.ring?.length > RING_NUMBERS) return "Rule 6: a ring grew";
  if (row.state.outbox?.views > videoBacklog) return "Rule 6: an outbox grew past its bound";
  return undefined;
}

export function checkAllGone(hosts) {
  for (const { binding, name, disk } of hosts) {
    const left = [...disk.rows.keys(), ...disk.tables, ...(disk.alarm ? ["an alarm"] : [])];
    claim(
      binding === "CONFIG_COPY" || left.length === 0,
      `Rule 6: the idle object ${binding}/${name} still has ${left.join(", ")}`,
    );
  }
}
