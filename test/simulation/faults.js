// Which faults a seed has, and when its outages come.
import { HOUR, MINUTE, SECOND } from "./time.js";

export const FAULTS = [
  ...["lost call", "lost reply", "late call", "late reply", "call that lands after failing", "repeated call"],
  ...["overloaded object", "eviction", "object crash", "isolate crash"],
  ...["failing alarm", "late alarm", "repeated alarm", "dropped alarm"],
  ...["short R2 list", "paused recount", "recount crash", "repeated step"],
];

export const OUTAGES = ["D1", "R2", "KEYS", "VIDEOS", "SHARDS", "JOURNALS"];

/** The product takes an alarm to be lost once it is two minutes late. */
const ALARM_LOST_MS = 2 * MINUTE;

/** Each seed has its own few faults. With all of them at once, the frequent ones would hide the rest. */
export function chooseFaults(world) {
  const { random } = world;
  const share = random.pick([0.2, 0.5, 0.8]);
  for (const fault of FAULTS) if (random.chance(share)) world.rates.set(fault, random.pick([0.01, 0.03, 0.08]));
}

export async function perhapsOutage(world, withinMs, destinations = OUTAGES) {
  const { loop, random } = world;
  if (!random.chance(0.5)) return;
  await loop.sleep(random.between(0, withinMs));
  world.startOutage(random.pick(destinations), random.between(SECOND, random.pick([20 * SECOND, 3 * MINUTE])));
}

/** The time between two episodes. No client waits through it, so an outage here can outlast ids and tokens. */
export function pause(world) {
  const { loop, random } = world;
  const lengthMs = random.between(0, random.pick([5 * SECOND, 5 * SECOND, 6 * MINUTE, 70 * MINUTE, 3 * HOUR]));
  if (random.chance(0.08)) {
    world.startOutage(random.pick(OUTAGES), lengthMs);
    if (lengthMs > HOUR) world.reached("outage of over an hour");
  }
  return loop.sleep(lengthMs);
}

/**
 * An object whose alarm was dropped sets it again with its next write. One that is never called again cannot,
 * so the simulator stands in for that call. An object that did write has no such help.
 */
function wakeForgotten(world) {
  for (const host of world.hosts.values()) {
    const lostFromMs = host.strandedMs + ALARM_LOST_MS + 2 * world.maxSkewMs + SECOND;
    if (host.strandedMs === null || host.wroteMs > lostFromMs) continue;
    world.reached("dropped alarm that no call made good", `${host.binding} ${host.name}`);
    host.revive();
  }
}

/** Ends the faults, and waits until all is quiet. `touch` makes the calls that set dropped alarms again. */
export async function endFaults(world, touch) {
  world.endFaults();
  await world.loop.sleep(5 * MINUTE);
  if (world.counts.has("alarm given up")) await touch?.();
  wakeForgotten(world);
  await world.loop.sleep(15 * MINUTE);
}
