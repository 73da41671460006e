/**
 * The time to give `setAlarm`. The runtime takes an alarm for the very millisecond of the one that is running to be
 * that one, and deletes it when the run ends. A Worker's clock moves only after I/O, so "now" can be that millisecond.
 */
export const afterRun = (wantedMs: number, ranAtMs: number): number => Math.max(wantedMs, ranAtMs + 1);
