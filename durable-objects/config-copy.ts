import { DurableObject } from "cloudflare:workers";
import type { ConfigRow } from "../src/config/store.ts";
import type { Env } from "../src/platform/runtime/env.ts";

/** A copy of the configuration, for isolates that start while D1 is away. */
export class ConfigCopyObject extends DurableObject<Env> {
  /** The copy, if it is later than `afterRevision`. */
  read(afterRevision: number): ConfigRow | null {
    const row = this.ctx.storage.kv.get<ConfigRow>("row");
    return row && row.revision > afterRevision ? row : null;
  }

  keep(row: ConfigRow): void {
    if (!this.read(row.revision - 1)) this.ctx.storage.kv.put("row", row);
  }
}
