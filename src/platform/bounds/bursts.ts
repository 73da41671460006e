/** Groups of views that the burst checker tells apart in one second. The smallest of the rest are merged. */
export const MAX_SOURCES_PER_SECOND = 64;
/** Groups that wait in a state row for the checker: over half a minute of the most varied traffic, in about 300 KB. */
export const MAX_WAITING_CELLS = 4096;
/** Networks and prefixes whose usual share a video remembers. */
export const MAX_BASELINE_SOURCES = 64;
/** A prefix with fewer views a minute has no share worth remembering, which keeps a quiet video's baseline small. */
export const LEARNED_PREFIX_VIEWS = 5;
/** Holds in force on one video. A burst from more networks than this is not from one network. */
export const MAX_HOLDS_IN_FORCE = 32;
