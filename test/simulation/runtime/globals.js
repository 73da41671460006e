// What the product sees in place of workerd's globals and modules.
import { clone } from "./clone.js";
import { callService } from "./network.js";
import { Blob, CompressionStream, DecompressionStream, Response, subtle } from "./web.js";

export function globalsFor(world) {
  const getRandomValues = (bytes) => {
    for (let index = 0; index < bytes.length; index++) bytes[index] = world.random.between(0, 255);
    return bytes;
  };
  const log = (entry) => world.noteLog(entry);
  return {
    simulatedNow: () => world.loop.nowMs + world.loop.actor.skewMs,
    simulatedRandom: () => world.random.fraction(),
    setTimeout: (run, delayMs = 0) => world.loop.after(delayMs, world.loop.actor, run),
    clearTimeout: (event) => Object.assign(event ?? {}, { cancelled: true }),
    scheduler: { wait: (delayMs) => world.loop.sleep(delayMs) },
    crypto: { subtle, getRandomValues, randomUUID: () => getRandomValues(new Uint8Array(16)).toHex() },
    fetch: (request) => callService(world, "origin", () => world.origin(request)),
    console: { log, warn: log, error: log },
    structuredClone: clone,
    Blob,
    CompressionStream,
    DecompressionStream,
    Response,
  };
}

class Entrypoint {
  constructor(ctx, env) {
    this.ctx = ctx;
    this.env = env;
  }
}

export const modulesFor = (world) => ({
  "cloudflare:workflows": { NonRetryableError: class extends Error {} },
  "cloudflare:workers": {
    DurableObject: Entrypoint,
    WorkerEntrypoint: Entrypoint,
    WorkflowEntrypoint: Entrypoint,
    waitUntil: (work) => work.catch((error) => world.noteError(error)),
  },
});
