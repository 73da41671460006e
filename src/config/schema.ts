import * as z from "zod";
import { counterSettings } from "./settings/counters.ts";
import { payoutSettings } from "./settings/payouts.ts";
import { headerSettings, policySettings } from "./settings/policies.ts";
import { siteSettings } from "./settings/sites.ts";
import { storageSettings } from "./settings/storage.ts";
import { viewSettings } from "./settings/views.ts";

/**
 * The configuration document. Each file in settings/ defines a part. It must accept all that any release could store:
 * a stricter rule belongs in checks/.
 */
export const configDocument = z
  .strictObject({
    policies: policySettings.prefault({}),
    rateLimitHeaders: headerSettings.default(["draft-10"]),
    sites: siteSettings.default([]),
    counters: counterSettings.default({}),
    views: viewSettings.prefault({}),
    payouts: payoutSettings.prefault({}),
    storage: storageSettings.prefault({}),
  })
  .superRefine(({ policies, sites }, context) => {
    for (const [site, { rules }] of sites.entries()) {
      for (const [rule, { policy }] of rules.entries()) {
        if (policy === "default" || Object.hasOwn(policies, policy)) continue;
        const message = `there is no policy "${policy}": add it under policies`;
        context.addIssue({ code: "custom", path: ["sites", site, "rules", rule, "policy"], message });
      }
    }
  });

export type ConfigDocument = z.output<typeof configDocument>;
