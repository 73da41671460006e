// The settings that are not part of a policy or a site, in the words that their forms use.
import type { Choices } from "../ui/fields.tsx";

export const SECTIONS = {
  views: "Views",
  bursts: "Bursts",
  recounts: "Recounts",
  limits: "Limits",
  storage: "Storage",
  json: "JSON",
};

export interface Setting {
  /** "rates" is a page of its own. */
  section: keyof typeof SECTIONS | "rates";
  path: string[];
  /** A `custom` setting has its field on its section's page. */
  kind: "whole" | "check" | "lines" | "duration" | "custom" | Choices;
  label: string;
  hint?: string;
}

type Entry = [path: string, kind: Setting["kind"], label: string, hint?: string];

const REGIONS: Choices = {
  "": "Near the first caller",
  wnam: "Western North America",
  enam: "Eastern North America",
  sam: "South America",
  weur: "Western Europe",
  eeur: "Eastern Europe",
  apac: "Asia-Pacific",
  oc: "Oceania",
  afr: "Africa",
  me: "Middle East",
};

const ENTRIES: Partial<Record<Setting["section"], Entry[]>> = {
  views: [
    [
      "views.anonymous",
      { paid: "Count and pay", unpaid: "Count, but do not pay", off: "Refuse" },
      "Signed-out viewers",
    ],
    ["views.splitAt", "whole", "Split a video at", "Views a second. A split spreads a hot video's load."],
    ["views.shards", "whole", "Parts in a split video", "1 means that no video is split."],
    ["views.registeredOnly", "check", "Count only videos in the catalogue", "Plays of any other video are refused."],
    [
      "views.shortVideos",
      "check",
      "Count short videos",
      "One under 30 seconds counts once it is watched whole, if the catalogue has its length.",
    ],
    [
      "views.origins",
      "lines",
      "Sites that may embed the player",
      "One on each line, such as https://site.example. A * allows any.",
    ],
    [
      "views.allowedAgents",
      "lines",
      "Browsers and apps that are not bots",
      "A part of the user agent on each line, such as Roku.",
    ],
    ["views.anonymousPlays", "custom", "Limits on signed-out plays"],
  ],
  bursts: [
    [
      "views.burst.enabled",
      "check",
      "Hold suspected bursts",
      "A hold pauses a video's public count while its views are judged.",
    ],
    ["views.burst.minViews", "whole", "Smallest burst", "Views a minute from one network. Below this, no hold opens."],
    [
      "views.burst.sureViews",
      "whole",
      "Certain burst",
      "Views a minute that open a hold on a whole network, or on ranges that are a small part of a rise.",
    ],
    [
      "views.burst.prefixViews",
      "whole",
      "Burst from one address range",
      "Views a minute that open a hold when the network's other views are spread.",
    ],
    [
      "views.burst.crowdViews",
      "whole",
      "Largest honest crowd",
      "A burst that ends with fewer views is released, as a lecture hall.",
    ],
    ["views.burst.holdSeconds", "whole", "Seconds until the checker decides", "From 30 to 240."],
    [
      "views.burst.lapseSeconds",
      "whole",
      "Seconds for which a whole network is rejected",
      "At most. After that, its views count again.",
    ],
    [
      "views.trustedNetworks",
      "lines",
      "Networks that are never held",
      "One on each line, such as AS64500 or 192.0.2.0/24.",
    ],
  ],
  recounts: [
    ["payouts.ringAccounts", "whole", "Smallest group that makes a case", "Accounts. The default is 200."],
    ["payouts.anonymousPerAddress", "whole", "Signed-out views paid for one address", "For each video and hour."],
    [
      "payouts.lookBack",
      "duration",
      "Watch a day for changes for",
      "Within this time, the nightly run recounts a day that has changed.",
    ],
    [
      "payouts.logRetention",
      "duration",
      "Keep the view log for",
      "Empty keeps it for ever. A day whose log is gone cannot be recounted.",
    ],
  ],
  limits: [
    ["rateLimitHeaders", "custom", "Rate limit headers"],
    ["counters", "custom", "Hot counters"],
  ],
  storage: [
    [
      "storage.pools",
      "whole",
      "Pools",
      "Objects that hold the quiet keys and videos. It can be raised, but never lowered.",
    ],
    ["storage.region", REGIONS, "Place new pools in"],
    ["storage.journals", "whole", "Journals", "Objects that gather totals and views on their way to D1 and R2."],
    ["storage.flushInterval", "duration", "Send totals every"],
    ["storage.totalsRetention", "duration", "Keep daily usage for", "All-time totals are kept for ever."],
    ["storage.journalBacklog", "whole", "Backlog of a journal", "Views that one journal holds while R2 is away."],
    ["storage.videoBacklog", "whole", "Backlog of a video", "Views that one video holds for its journal."],
  ],
  rates: [
    ["payouts.currency", "custom", "Currency"],
    ["payouts.microsPerView", "custom", "Standard rate"],
    ["payouts.minimumMinorUnits", "custom", "Smallest payment"],
    ["payouts.from", "custom", "First paid day"],
    ["payouts.rates", "custom", "Special rates"],
  ],
};

export const SETTINGS: Setting[] = Object.entries(ENTRIES).flatMap(([section, entries]) =>
  entries.map(([path, kind, label, hint]) => ({
    section: section as Setting["section"],
    path: path.split("."),
    kind,
    label,
    hint,
  })),
);
