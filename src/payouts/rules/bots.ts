import type { ViewRule } from "./rule.ts";

/** Drops a view whose viewer, device or address is on the bot list. */
export const botRule: ViewRule = ({ bots }) => {
  if (bots.length === 0) return () => undefined;
  const listed = new Set<string | undefined>(bots);
  return ({ viewer, device, address }) =>
    listed.has(viewer) || listed.has(device) || listed.has(address) ? "bot" : undefined;
};
