import type { Check } from "./check.ts";

export const siteChecks: Check[] = [];
