import { words } from "../../format.ts";

const REASONS: Record<string, string> = {
  repeated_token: "The same report twice",
  rejected_burst: "In a rejected burst",
  open_hold: "In an open hold",
  bot: "By a listed bot",
  repeat_in_hour: "Repeated within the hour",
  viewer_cap: "More than fits in a viewer's hour",
  ring: "In an open or rejected case",
  address_cap: "Too many signed-out views from one address",
  own_view: "By the video's creator",
  anonymous_unpaid: "By a signed-out viewer",
  before_payouts: "Before the first paid day",
};

/** Why a logged view was not paid. */
export const dropReason = (code: string): string => REASONS[code] ?? words(code);
