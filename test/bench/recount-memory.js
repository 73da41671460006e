// Recounts a day in Node, to weigh each task's memory and to learn how much each kind of task writes.
import v8 from "node:v8";
import vm from "node:vm";
import { openMeter, product } from "./recount-meter.js";
import { DAY } from "./recount-traffic.js";

v8.setFlagsFromString("--expose-gc");
const collectGarbage = vm.runInNewContext("gc");

/** A task is weighed at each write, and in the thick of its work after this many sums. */
const SUMS_BETWEEN_WEIGHINGS = 150_000;

function liveBytes() {
  collectGarbage();
  return process.memoryUsage().heapUsed;
}

export const stageOf = (task) => task.shuffle?.stage ?? "read";

/** The bytes that a task reads, and the files that they are in. */
export async function inputOf(env, run, task) {
  const sizes = [];
  if (task.kind === "read") {
    const segments = await product.readSegmentsPage(env.VIEW_LOG, run.id, task.page);
    sizes.push(...segments.slice(task.from, task.to).map(({ bytes }) => bytes));
  } else {
    for await (const file of product.listWorkFiles(env.VIEW_LOG, run.id, task.shuffle.folder, task.cut))
      sizes.push(product.bytesIn(file, task.cut.buckets));
  }
  return { files: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) };
}

/** `load` fills the bindings. `stages` has, for each stage, the bytes that it read and those it wrote to each folder. */
export async function meterRecount(load) {
  const stages = {};
  let task;
  let heldBytes = 0;
  let sums = 0;
  // A file that is being written lies outside the heap, so its size is added.
  const weigh = (outsideBytes = 0) => {
    heldBytes = Math.max(heldBytes, liveBytes() - task.startBytes + outsideBytes);
  };

  const { env, recount } = openMeter({
    async perform(env, run, next) {
      stages[stageOf(next)] ??= { read: 0, written: {} };
      const stage = next.kind === "split" ? { read: 0, written: {} } : stages[stageOf(next)];
      stage.read += (await inputOf({ VIEW_LOG: env.VIEW_LOG.unmetered }, run, next)).bytes;
      task = { stage, startBytes: liveBytes() };
      await product.performTask(env, run, next);
      task = undefined;
    },
    onPut(key, bytes) {
      const [, folder] = /\/work\/([^/]+)/.exec(key) ?? [];
      if (!folder) return;
      task.stage.written[folder] = (task.stage.written[folder] ?? 0) + bytes;
      weigh(bytes);
    },
  });
  await load(env);

  const { add } = product.Counts.prototype;
  product.Counts.prototype.add = function (...values) {
    if (++sums % SUMS_BETWEEN_WEIGHINGS === 0) weigh();
    return add.apply(this, values);
  };
  const used = await recount(DAY);
  product.Counts.prototype.add = add;
  return { ...used, heldBytes, stages };
}
