// Follows the real planner and scheduler through a day too large to run. Each task is replaced by one that makes
// the same calls, and writes empty files of the sizes that a measured day's tasks wrote for as many bytes read.
import { inputOf, stageOf } from "./recount-memory.js";
import { openMeter, product } from "./recount-meter.js";
import { DAY } from "./recount-traffic.js";

const { SHUFFLE_BUCKETS, TASK_BYTES, D1_BATCH_BYTES } = product;

/** All their lines have one key, so they lie in one bucket, and a split keeps only the first of them. */
const ONE_KEY = /^(candidates|links|overlaps)/;
/** Each wave of children is taken to need this many looks, which is about a quarter of an hour. */
const LOOKS = 27;

function writeEmpty(env, run, folder, name, bytes) {
  const offsetOf = (bucket) =>
    Math.ceil(bytes * (ONE_KEY.test(folder) ? Math.min(bucket, 1) : bucket / SHUFFLE_BUCKETS));
  const offsets = Array.from({ length: SHUFFLE_BUCKETS + 1 }, (_, bucket) => offsetOf(bucket)).join();
  const key = product.workPrefix(run.id) + (folder.endsWith(".json") ? folder : `${folder}/${name}`);
  return env.VIEW_LOG.put(key, "", { customMetadata: { offsets } });
}

/** `stages` is what `meterRecount` measured. Splits of counts are taken not to shrink, which overstates the work. */
export async function followPlan({ segments, segmentBytes, stages }) {
  const { env, recount } = openMeter({
    looks: LOOKS,
    async perform(env, run, task) {
      const { files, bytes } = await inputOf(env, run, task);
      for (let file = 0; file <= files; file++) await env.VIEW_LOG.head("read");
      if (task.kind === "split") {
        return writeEmpty(
          env,
          run,
          task.into,
          task.id,
          ONE_KEY.test(task.into) ? Math.min(bytes, TASK_BYTES / 3) : bytes,
        );
      }
      const { read, written } = stages[stageOf(task)];
      for (const [folder, out] of Object.entries(written))
        await writeEmpty(env, run, folder, task.id, (out * bytes) / read);
      const queries = product.STAGES[stageOf(task)]?.queries ? (2 * bytes) / D1_BATCH_BYTES : 0;
      for (let query = 0; query < queries; query++) await env.DB.prepare("SELECT 1").run();
    },
  });
  for (let index = 0; index < segments; index++)
    await env.VIEW_LOG.put(`day=${DAY}/${index}`, "", { size: segmentBytes });
  return recount(DAY);
}
