// npm run bench:recount [views ...] [--videos N ...] [--against CHECKOUT]: recounts synthetic days, and prints Markdown.
// A size in views measures the counting. A size in videos measures the ledger. With no argument, it does both.
import assert from "node:assert/strict";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { reportAgainst } from "./recount-against.js";
import { reportLedger } from "./recount-ledger.js";
import { reportViews } from "./recount-views.js";

const { values, positionals } = parseArgs({
  options: { videos: { type: "string", multiple: true }, against: { type: "string" } },
  allowPositionals: true,
});
const isDefault = positionals.length === 0 && !values.videos && !values.against;
const views = isDefault ? [500_000, 5_000_000] : positionals.map(Number);
const videos = isDefault ? [200_000, 1_000_000] : (values.videos ?? []).map(Number);
assert.ok(
  views.every((size) => size >= 500_000 && size % 500 === 0),
  "Each size must be a multiple of 500, and at least 500,000 so that the day's ring has 1,000 accounts.",
);
assert.ok(
  videos.every((size) => size > 0 && size % 10_000 === 0),
  "Each --videos must be a multiple of 10,000.",
);

if (views.length > 0) await reportViews(views);
if (videos.length > 0) await reportLedger(videos);
if (values.against) await reportAgainst(path.resolve(values.against));
console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, Node ${process.versions.node}.`);
