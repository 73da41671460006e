// Runs before each file of tests that uses bindings. Each has a workerd of its own, with empty storage.
import { env } from "cloudflare:workers";
import { watchObjects } from "./objects.js";

// An upgrade test starts from a release's database, and migrates that itself.
if (!env.FIXTURE)
  await env.DB.batch(env.MIGRATIONS.flatMap(({ queries }) => queries.map((sql) => env.DB.prepare(sql))));
watchObjects();
