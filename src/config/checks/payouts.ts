import type { Check } from "./check.ts";

export const payoutChecks: Check[] = [];
