import { addressStage, excessStage, videoStage } from "./counts.ts";
import { memberStage } from "./members.ts";
import { audienceStage, drawStage, sampleStage, suspectStage } from "./sample.ts";
import { tokenStage } from "./tokens.ts";
import { viewerStage } from "./viewers.ts";

/** From the log's lines to the day's sample of accounts, which the search for fraud reads. */
const BEFORE_SEARCH = {
  tokens: tokenStage,
  viewers: viewerStage,
  audiences: audienceStage,
  suspects: suspectStage,
  draw: drawStage,
  sample: sampleStage,
};

/** From the cases that the search leaves to each video's counts. */
const AFTER_SEARCH = { members: memberStage, excess: excessStage, addresses: addressStage, videos: videoStage };

export const STAGES = { ...BEFORE_SEARCH, ...AFTER_SEARCH };
export type StageName = keyof typeof STAGES;

export const STAGES_BEFORE_SEARCH = Object.keys(BEFORE_SEARCH) as StageName[];
export const STAGES_AFTER_SEARCH = Object.keys(AFTER_SEARCH) as StageName[];
