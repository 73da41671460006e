// What the product sees in place of workerd's globals and modules. Each acts on the world that is on the stage.
import { clone } from "./clone.js";
import { Blob, CompressionStream, DecompressionStream, Response, subtle } from "./web.js";

export function globalsFor(stage) {
  const getRandomValues = (bytes) => {
    for (let index = 0; index < bytes.length; index++) bytes[index] = stage.world.random.between(0, 255);
    return bytes;
  };
  const log = (entry) => stage.world.noteLog(entry);
  return {
    simulatedNow: () => stage.world.loop.nowMs + stage.world.loop.actor.skewMs,
    simulatedRandom: () => stage.world.random.fraction(),
    setTimeout: (run, delayMs = 0) => stage.world.loop.after(delayMs, stage.world.loop.actor, run),
    clearTimeout: (event) => Object.assign(event ?? {}, { cancelled: true }),
    scheduler: { wait: (delayMs) => stage.world.loop.sleep(delayMs) },
    crypto: { subtle, getRandomValues },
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

export const modulesFor = (stage) => ({
  "cloudflare:workers": {
    DurableObject: Entrypoint,
    WorkerEntrypoint: Entrypoint,
    WorkflowEntrypoint: Entrypoint,
    waitUntil: (work) => work.catch((error) => stage.world.noteError(error)),
  },
});
