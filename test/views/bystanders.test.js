// What a hold does to the honest viewers around it.
import { expect, test } from "vitest";
import { botsOn, carrier, country, fansOn, farmInCarrier, farmOn, run, START, world } from "./traffic.js";

const threeNetworks = country("A", [60, 33, 7]);
// It starts small, or its first minute would be a burst on a new video.
const audience = (to) => [...threeNetworks(200, 0, 3), ...threeNetworks(1000, 3, to)];
const holdsOf = ({ holds }) => holds.map(({ scope, status }) => [scope.network, status]);
const lastSecondOf = ({ scope }) => scope.untilSecond - START;

test("holding the largest network does not make the next one look unusual", () => {
  const { checker, shown } = run([...audience(20), botsOn("ASA0")(5000, 8, 8.5)]);
  expect([holdsOf(checker), shown.fake]).toEqual([[["ASA0", "rejected"]], 0]);
});

test("a carrier's viewers count again once its burst is over, before the verdict", () => {
  const { checker, sent, shown, realBySecond } = run([...audience(20), botsOn("ASA0")(5000, 8, 8.5)]);
  expect(lastSecondOf(checker.holds[0])).toBeLessThan(8 * 60 + 75);
  expect(sent.real - shown.real).toBeLessThan(900);
  expect(realBySecond[8 * 60 + 120]).toBe(realBySecond[8 * 60 + 20]);
});

test("two networks that are held together both come out when their bursts end", () => {
  const bots = ["ASA0", "ASA1"].map((network, index) => botsOn(network)(8000, 8 + index, 14));
  const { checker } = run([...audience(25), ...bots]);
  expect(checker.holds.map((hold) => [hold.status, Math.ceil(lastSecondOf(hold) / 60)])).toEqual([
    ["rejected", 15],
    ["rejected", 15],
  ]);
});

test("a network is not held because another one went away", () => {
  const others = [fansOn("AS2")(100, 0, 3), world(50, 0, 3), fansOn("AS2")(250, 3, 40), world(125, 3, 40)];
  expect(run([fansOn("AS1")(190, 0, 3), fansOn("AS1")(1000, 3, 30), ...others]).statuses).toEqual([]);
});

test("a lasting burst from one prefix of the main carrier gets one hold, and is never learned", () => {
  const streams = [carrier(60, 0, 30), world(40, 0, 30), farmInCarrier(500, 5, 25)];
  const { statuses, sent, shown, paidFakes, checker } = run(streams);
  expect([statuses, shown.real, paidFakes]).toEqual([["rejected"], sent.real, 0]);
  expect(shown.fake).toBeLessThanOrEqual(sent.fake / 50);
  expect(checker.baseline.weights.has("farm")).toBe(false);
});

test("a farm beside a viral rise is rejected alone", () => {
  const { sent, shown } = run([
    ...country("B", [30, 25, 20, 5, 5, 5, 5, 5])(5000, 0, 5),
    farmOn("AS666", 1)(3000, 0, 3),
  ]);
  expect(shown).toEqual({ real: sent.real, fake: 0 });
});
