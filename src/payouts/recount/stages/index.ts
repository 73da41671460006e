import { addressStage, videoStage } from "./counts.ts";
import { memberStage, overlapStage, ringStage } from "./ring-members.ts";
import { audienceStage, linkStage, pairStage, shortlistStage, suspectStage } from "./ring-targets.ts";
import { tokenStage } from "./tokens.ts";
import { viewerStage } from "./viewers.ts";

/** The passes that follow the reading of the log, in order. */
export const STAGES = {
  tokens: tokenStage,
  viewers: viewerStage,
  audiences: audienceStage,
  shortlist: shortlistStage,
  pairs: pairStage,
  links: linkStage,
  suspects: suspectStage,
  overlaps: overlapStage,
  rings: ringStage,
  members: memberStage,
  addresses: addressStage,
  videos: videoStage,
};

export type StageName = keyof typeof STAGES;
export const STAGE_NAMES = Object.keys(STAGES) as StageName[];
