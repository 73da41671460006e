import * as z from "zod";
import { whole } from "../../platform/input/fields.ts";

export const burstSettings = z.strictObject({
  enabled: z.boolean().default(true),
  minViews: whole(10).default(200).describe("Views a minute from one network below which no hold opens."),
  sureViews: whole(10)
    .default(1000)
    .describe("Views a minute that open a hold on a whole network, or on prefixes that are a small part of a rise."),
  prefixViews: whole(10)
    .default(600)
    .describe("Views a minute from one prefix that open a hold when its network's other views are spread."),
  crowdViews: whole(0)
    .default(400)
    .describe("A burst that ends with fewer views than this is released, as a lecture hall."),
  holdSeconds: whole(30, 240).default(120).describe("How long a hold stays open."),
  lapseSeconds: whole(240, 86_400).default(600).describe("How long the checker rejects a whole network at most."),
});

export type BurstSettings = z.output<typeof burstSettings>;
