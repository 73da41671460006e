// Runs an access log through a draft configuration.
import { type ConfigDocument, configDocument } from "../../config/schema.ts";
import { canonicalHost } from "../../config/settings/sites.ts";
import { findSite, type Site } from "../../gate/sites.ts";
import { fieldErrors } from "../../platform/input/validate.ts";
import { SECOND_MS } from "../../platform/time.ts";
import { Failure } from "../failure.ts";
import { readJsonObject } from "../project.ts";
import { type Entry, readEntry } from "./entry.ts";
import { readLines } from "./lines.ts";
import { OfflineGate } from "./offline-gate.ts";
import { figure, type Report, ruleReport, type Unreadable } from "./report.ts";
import { Sorter } from "./sorter.ts";

/** Enough to find what is wrong with a log, and few enough to hold when every line is. */
const NAMED_LINES = 1000;

function readDraft(file: string): ConfigDocument {
  const parsed = configDocument.safeParse(readJsonObject(file));
  if (!parsed.success) {
    const faults = fieldErrors(parsed.error, "configuration").map(({ field, message }) => `\n  ${field}: ${message}`);
    throw new Failure(`${file} is not a valid configuration:${faults.join("")}`);
  }
  if (parsed.data.sites.length === 0) throw new Failure(`${file} lists no sites, so it has no rules to replay.`);
  return parsed.data;
}

/** The sites to replay: the one that was named, or all. */
function chooseSites({ sites }: ConfigDocument, named: string | undefined): Site[] {
  const hosts = sites.map(({ host }) => host);
  const chosen = (named === undefined ? hosts : [canonicalHost(named)]).flatMap((host) => findSite(sites, host) ?? []);
  if (chosen.length > 0) return chosen;
  throw new Failure(`--site must be one of ${hosts.join(", ")}, not "${named}".`);
}

/** The site that a request was for, if it is one of `sites`. */
function siteOf({ host }: Entry, sites: Site[]): Site | undefined {
  if (host !== undefined) return sites.find((site) => site.host === host);
  if (sites.length === 1) return sites[0];
  throw new Failure(`The log names no host. Add --site with one of ${sites.map((site) => site.host).join(", ")}.`);
}

/** Writes to standard error, on one line in a terminal. A short run shows nothing. */
function progressMeter() {
  const { isTTY } = process.stderr;
  let shownMs = Date.now();
  return {
    show(lines: number, share: number | undefined): void {
      if (Date.now() - shownMs < (isTTY ? SECOND_MS / 4 : SECOND_MS)) return;
      shownMs = Date.now();
      const text = `Read ${figure(lines)} lines${share === undefined ? "" : ` (${Math.floor(100 * share)}%)`}`;
      process.stderr.write(isTTY ? `\r${text}` : `${text}\n`);
    },
    clear: () => isTTY && process.stderr.write("\r\x1b[K"),
  };
}

export async function replay(log: string, draft: string, options: { site?: string; top: number }): Promise<Report> {
  const document = readDraft(draft);
  const sites = chooseSites(document, options.site);
  const gate = new OfflineGate(document.policies);
  const sorter = new Sorter<Entry & { site: Site }>((entry, nowMs) => gate.visit(entry.site, entry, nowMs));
  const counts = { requests: 0, preflights: 0, otherHosts: 0 };
  const unreadable: Unreadable = { count: 0, lines: [] };

  function replayLine(text: string, line: number): void {
    const entry = readEntry(text);
    if (typeof entry === "string") {
      if (++unreadable.count <= NAMED_LINES) unreadable.lines.push({ line, reason: entry });
      return;
    }
    const site = siteOf(entry, sites);
    counts[site ? "requests" : "otherHosts"]++;
    // A log lacks the headers that mark a preflight, and nearly every OPTIONS request is one.
    if (site && entry.method === "OPTIONS") counts.preflights++;
    else if (site) sorter.add(Object.assign(entry, { site }));
  }

  const progress = progressMeter();
  let lineNumber = 0;
  try {
    for await (const { lines, share } of readLines(log)) {
      for (const text of lines) {
        lineNumber++;
        if (text.trim() !== "") replayLine(text, lineNumber);
      }
      progress.show(lineNumber, share);
    }
    sorter.flush();
  } finally {
    progress.clear();
  }

  const [firstFault] = unreadable.lines;
  if (firstFault && counts.requests + counts.otherHosts === 0)
    throw new Failure(`No line of ${log} could be read. Line ${firstFault.line} ${firstFault.reason}.`);
  const timeOf = (ms: number | undefined) => (ms === undefined ? null : new Date(ms).toISOString());
  return {
    from: timeOf(sorter.firstMs),
    to: timeOf(sorter.lastMs),
    ...counts,
    refused: gate.refused,
    outOfOrder: sorter.late,
    unreadable,
    rules: sites.flatMap((site) =>
      site.rules.map((rule) => ruleReport(document, site, rule, gate.totalsOf(rule), options.top)),
    ),
  };
}
