import { env } from "cloudflare:workers";
import { vi } from "vitest";
import { runNightly } from "../../src/nightly.ts";
import { runInstance } from "../../src/payouts/recount/instance.ts";
import { admin, body, clientOf, range } from "../support/api.js";

export const timeOf = (day, seconds) => new Date(Date.parse(day) + seconds * 1000).toISOString();

let tokens = 0;
export const view = (day, video, viewer, seconds = 0, more = {}) => ({
  id: `token-${tokens++}`,
  video,
  viewer,
  at: timeOf(day, seconds),
  ...more,
});
export const crowd = (day, video, count) => range(count).map((index) => view(day, video, `viewer-${index}`));

export const jsonLines = (lines) => lines.map((line) => JSON.stringify(line)).join("\n");
export async function importViews(lines) {
  for (let from = 0; from < lines.length; from += 10_000)
    body(await admin("POST", "/log", jsonLines(lines.slice(from, from + 10_000))));
}

export const own = async (video, creator) =>
  body(await admin("PUT", `/videos/${encodeURIComponent(video)}`, { creator }));

/** Instances that have been created and not yet run. Tests run them by hand, in any order and with any faults. */
const queued = [];
const bindings = {
  ...env,
  RECOUNTS: {
    create: async ({ params }) => queued.push(params),
    get: async () => ({ status: async () => ({ status: "complete" }) }),
  },
};

/** `attempt(work, name)` runs each step. Children run while their parent sleeps. */
export function run(params, { attempt = (work) => work(), ...replaced } = {}) {
  const steps = {
    do: async (name, work) => JSON.parse(JSON.stringify((await attempt(work, name)) ?? null)),
    async sleep() {
      for (const child of queued.splice(0)) await run(child, { attempt, ...replaced });
    },
  };
  return runInstance({ ...bindings, ...replaced }, params, steps);
}

/** Asks for a recount, and returns its instance's parameters. */
export async function ask(day, sizes) {
  body(await clientOf(bindings).admin("POST", "/recounts", { day }), 202);
  const params = queued.pop();
  return { run: { ...params.run, sizes: { ...params.run.sizes, ...sizes } } };
}

export const stateOf = async (params) => body(await admin("GET", `/recounts/${params.run.id}`));

export async function recount(day, { sizes, ...options } = {}) {
  const params = await ask(day, sizes);
  await run(params, options);
  return stateOf(params);
}

/** Fires the cron trigger, runs what it starts, and returns those days. */
export async function night() {
  await runNightly(bindings, Date.now());
  const started = queued.splice(0);
  for (const params of started) await run(params);
  return started.map(({ run }) => run.day);
}

export const statement = async (month) => body(await admin("GET", `/payouts/${month}`));

/** A statement as `{creator: [views, micros]}`, without the creators at zero. */
export async function paid(month) {
  const rows = (await statement(month)).creators.filter(({ views, micros }) => views || micros);
  return Object.fromEntries(rows.map(({ creator, views, micros }) => [creator, [views, micros]]));
}

export const close = (month) => admin("POST", `/payouts/${month}/close`);
export const goTo = (time) => vi.setSystemTime(Date.parse(time));
