// The lines that stand for an account's day, and for the audiences that such days add up to.
import type { AccountDay } from "../../rules/groups/week.ts";
import type { Audience } from "../../rules/sampling.ts";
import { type Codec, ranked } from "./codec.ts";

const dayFields: Codec<AccountDay> = {
  encode: ({ viewer, isNew, device, address, videos, seconds, plays }) =>
    JSON.stringify([viewer, Number(isNew), device, address, videos, seconds, plays]),
  decode(text) {
    const [viewer, isNew, device, address, videos, seconds, plays] = JSON.parse(text);
    return { viewer, isNew: isNew === 1, device, address, videos, seconds, plays };
  },
};

/** A view that every rule but the cases has passed. `video` is a place in its account's videos. */
export type WaitingView = [video: number, country: string, isOwn: 0 | 1];

/** No stage groups these, so they have no key. */
export const accountLine: Codec<{ day: AccountDay; views: WaitingView[] }> & { dayOf(line: string): AccountDay } = {
  encode: ({ day, views }) => ["", dayFields.encode(day), JSON.stringify(views)].join(" "),
  decode: (line) => ({ day: accountLine.dayOf(line), views: JSON.parse(line.slice(line.indexOf(" ", 1) + 1)) }),
  dayOf: (line) => dayFields.decode(line.slice(1, line.indexOf(" ", 1))),
};

/** Keyed by a video, a device or the whole day. */
export const audienceLine: Codec<Audience> = {
  encode: ({ key, accounts, glimpses }) => [key, accounts, glimpses.join()].join(" "),
  decode(line) {
    const [key = "", accounts, glimpses] = line.split(" ");
    return { key, accounts: Number(accounts), glimpses: glimpses ? glimpses.split(",") : [] };
  },
};

/** The most suspect sorts first. */
export const suspectLine = ranked<{ key: string; accounts: number }>({
  encode: ({ key, accounts }) => `${key} ${accounts}`,
  decode(text) {
    const [key = "", accounts] = text.split(" ");
    return { key, accounts: Number(accounts) };
  },
});

/** Those that a sample keeps sort first. */
export const sampledLine = ranked<{ boost: number; day: AccountDay }>({
  encode: ({ boost, day }) => `${boost} ${dayFields.encode(day)}`,
  decode(text) {
    const end = text.indexOf(" ");
    return { boost: Number(text.slice(0, end)), day: dayFields.decode(text.slice(end + 1)) };
  },
});
