// A list of limits: in words, and as a form.
import { count } from "../format.ts";
import type { LimitSpec } from "../replies.ts";
import { Scope, useField } from "../ui/binding.tsx";
import {
  Amount,
  type Choices,
  Duration,
  Grid,
  Select,
  splitDuration,
  Text,
  TIME_UNITS,
  TimeZone,
} from "../ui/fields.tsx";
import { Rows } from "../ui/rows.tsx";

const CALENDAR_UNITS: Choices = { ...TIME_UNITS, w: "calendar weeks", mo: "calendar months" };

interface Kind {
  label: string;
  hint: string;
  /** The optional members that it takes, beside a name and a unit. */
  takes: string[];
}

const RATE = ["limit", "window"];
const KINDS: Record<string, Kind> = {
  "token-bucket": {
    label: "Token bucket",
    hint: "Refills smoothly, and allows a short burst.",
    takes: [...RATE, "burst"],
  },
  "sliding-window": { label: "Sliding window", hint: "About this many in any window, at any size.", takes: RATE },
  "sliding-log": { label: "Sliding log", hint: "Never more than this in any window. For logins.", takes: RATE },
  "fixed-window": {
    label: "Fixed window",
    hint: "A quota that resets on the clock or the calendar.",
    takes: [...RATE, "timeZone"],
  },
  "leaky-bucket": {
    label: "Leaky bucket",
    hint: "Spaces calls evenly, by making them wait.",
    takes: [...RATE, "burst"],
  },
  concurrency: { label: "Calls in flight", hint: "This many at once, each until it is released.", takes: RATE },
  balance: { label: "Prepaid credit", hint: "Starts at 0. Add credit on a caller's page.", takes: [] },
};
const USUAL_KIND = "token-bucket";
const KIND_CHOICES = Object.fromEntries(Object.entries(KINDS).map(([name, { label }]) => [name, label]));

export const NEW_LIMIT = { limit: 100, window: "1m" };

/** "minute", or "15 minutes". */
function spanOf(window = ""): string {
  const [size, unit] = splitDuration(window);
  const units = CALENDAR_UNITS[unit] ?? unit;
  return size === "1" ? units.slice(0, -1) : `${size} ${units}`;
}

/** "100 requests per minute". */
export function describeLimit({ algorithm, limit = 0, window, name, unit }: LimitSpec): string {
  if (algorithm === "balance") return `prepaid credit “${name ?? ""}”`;
  if (algorithm === "concurrency") return `${count(limit)} in flight`;
  return `${count(limit)}${unit && unit !== "requests" ? ` ${unit}` : ""} per ${spanOf(window)}`;
}

export const describeLimits = (limits: LimitSpec[]): string => limits.map(describeLimit).join(", ");

function LimitFields({ index, sharedWith }: { index: number; sharedWith?(name: string): string | undefined }) {
  const { value: limit = {}, set } = useField<Partial<LimitSpec>>(index);
  const algorithm = limit.algorithm ?? USUAL_KIND;
  const { hint, takes = [] } = KINDS[algorithm] ?? {};
  // A member that the new kind does not take would have no field, and could never be removed.
  function changeKind(next = USUAL_KIND): void {
    const kept = ["name", "unit", ...(KINDS[next]?.takes ?? [])];
    const members = Object.entries({ ...NEW_LIMIT, ...limit }).filter(([name]) => kept.includes(name));
    set({ ...Object.fromEntries(members), algorithm: next } as LimitSpec);
  }
  const isBalance = algorithm === "balance";
  return (
    <Scope at={[index]}>
      <Grid>
        <Select
          name="algorithm"
          label="Kind"
          choices={KIND_CHOICES}
          fallback={USUAL_KIND}
          hint={hint}
          onChange={changeKind}
        />
        {takes.includes("limit") && <Amount name="limit" label="Allows" />}
        {takes.includes("window") && (
          <Duration
            name="window"
            label={algorithm === "concurrency" ? "Each for at most" : "In every"}
            units={algorithm === "fixed-window" ? CALENDAR_UNITS : TIME_UNITS}
          />
        )}
        {takes.includes("burst") && <Amount name="burst" label="Burst" placeholder="Same as it allows" />}
        {takes.includes("timeZone") && (
          <TimeZone name="timeZone" label="Time zone" placeholder="UTC" hint="For one day, week or month." />
        )}
        <Text name="unit" label="Counts" placeholder="requests" />
        <Text
          name="name"
          label="Name"
          placeholder={isBalance ? undefined : "Optional"}
          hint={(limit.name && sharedWith?.(limit.name)) || "Limits with one name share what was used."}
        />
      </Grid>
    </Scope>
  );
}

/** `sharedWith` says which other policies have a limit of some name. */
export const Limits = ({ name, sharedWith }: { name: string; sharedWith?(name: string): string | undefined }) => (
  <Rows name={name} noun="limit" blank={NEW_LIMIT}>
    {(_, index) => <LimitFields index={index} sharedWith={sharedWith} />}
  </Rows>
);
