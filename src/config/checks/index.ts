import type { Check } from "./check.ts";
import { payoutChecks } from "./payouts.ts";
import { policyChecks } from "./policies.ts";
import { siteChecks } from "./sites.ts";
import { viewChecks } from "./views.ts";

export const CHECKS: Check[] = [...policyChecks, ...siteChecks, ...viewChecks, ...payoutChecks];
