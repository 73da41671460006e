import * as z from "zod";
import { MAX_STRIPES } from "../../platform/bounds/hits.ts";
import { text, whole } from "../../platform/input/fields.ts";

export const counterSettings = z.record(
  text,
  z.strictObject({ stripes: whole(1, MAX_STRIPES).describe("Objects that share the counter's writes.") }),
);

export type CounterSettings = z.output<typeof counterSettings>;
