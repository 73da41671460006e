// Runs before each file of tests that uses bindings. Each has a workerd of its own, with empty storage.
import { env } from "cloudflare:workers";
import { watchObjects } from "./objects.js";

await env.DB.batch(env.MIGRATIONS.flatMap(({ queries }) => queries.map((sql) => env.DB.prepare(sql))));
watchObjects();
