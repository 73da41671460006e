// Follows the real planner and scheduler through a day too large to run. Each task is replaced by one that makes
// the same calls, and writes empty files of the sizes that a measured day's tasks wrote for as many bytes read.
import { daysFrom } from "../payouts/crowds.js";
import { inputOf, stageOf } from "./recount-memory.js";
import { openMeter, product } from "./recount-meter.js";
import { DAY } from "./recount-traffic.js";

const { SHUFFLE_BUCKETS, TASK_BYTES, SAMPLE_BYTES, D1_BATCH_BYTES, MEMBER_FILES, SEARCH_DAYS } = product;

/** All their lines have one key, so they lie in one bucket. A split keeps only so many bytes of them. */
const ONE_KEY = { suspects: TASK_BYTES / 3, sample: SAMPLE_BYTES };
const keptOf = (folder) => ONE_KEY[/^[a-z]+/.exec(folder)];
/** Each wave of children is taken to need this many looks, which is about a quarter of an hour. */
const LOOKS = 12;

function writeEmpty(env, run, folder, name, bytes) {
  const offsetOf = (bucket) => Math.ceil(bytes * (keptOf(folder) ? Math.min(bucket, 1) : bucket / SHUFFLE_BUCKETS));
  const offsets = Array.from({ length: SHUFFLE_BUCKETS + 1 }, (_, bucket) => offsetOf(bucket)).join();
  const key = product.workPrefix(run.id) + (folder.endsWith(".json") ? folder : `${folder}/${name}`);
  return env.VIEW_LOG.put(key, "", { customMetadata: { offsets } });
}

async function makeCalls(env, { reads, queries }) {
  for (let read = 0; read < reads; read++) await env.VIEW_LOG.head("read");
  for (let query = 0; query < queries; query++) await env.DB.prepare("SELECT 1").run();
}

/**
 * `stages` is what `meterRecount` measured. Splits of counts are taken not to shrink, which overstates the work.
 * The six days before are as large, and have their samples from their own recounts. The posting is left empty.
 */
export async function followPlan({ segments, segmentBytes, stages }) {
  const { env, recount } = openMeter({
    looks: LOOKS,
    async perform(env, run, task) {
      if (task.kind === "search") return makeCalls(env, { reads: SEARCH_DAYS + MEMBER_FILES + 2, queries: 10 });
      const { files, bytes } = await inputOf(env, run, task);
      const queries =
        task.kind === "reduce" && product.STAGES[stageOf(task)].queries ? (2 * bytes) / D1_BATCH_BYTES : 0;
      await makeCalls(env, { reads: files + 1, queries });
      if (task.kind === "split")
        return writeEmpty(env, run, task.into, task.id, Math.min(bytes, keptOf(task.into) ?? bytes));
      const { read, written } = stages[stageOf(task)];
      for (const [folder, out] of Object.entries(written))
        if (folder !== "counts") await writeEmpty(env, run, folder, task.id, (out * bytes) / read);
    },
  });
  for (const day of daysFrom(Date.parse(DAY) - (SEARCH_DAYS - 1) * 86400e3, SEARCH_DAYS))
    for (let index = 0; index < segments; index++)
      await env.VIEW_LOG.put(`day=${day}/${index}`, "", { size: segmentBytes });
  const { head } = env.VIEW_LOG;
  env.VIEW_LOG.head = async (key) => (await head(key)) ?? (key.startsWith("samples/") ? {} : null);
  return recount(DAY);
}
