import * as z from "zod";
import { MAX_STRIPES } from "../platform/bounds.ts";
import { text, whole } from "../platform/fields.ts";

export const counterSettings = z.record(
  text,
  z.strictObject({ stripes: whole(1, MAX_STRIPES).describe("Objects that share the counter's writes.") }),
);

export type CounterSettings = z.output<typeof counterSettings>;
