import { type PolicySettings, plainPolicy } from "../../config/settings/policies.ts";
import { type AnyLimitSpec, type Limit, resolveLimits } from "../../core/limit.ts";
import { type Penalties, resolvePenalties } from "../../core/penalties.ts";
import { type Address, parseRange, RangeSet } from "../../platform/input/address.ts";
import { durationMs } from "../../platform/input/duration.ts";
import { invalid } from "../../platform/input/problem.ts";
import { memo } from "../../platform/runtime/memo.ts";

/** Who a decision is about. */
export interface Caller {
  /** What the caller's state and totals are stored under. Never a credential or an address. */
  key: string;
  /** What a policy's overrides and lists call this caller, beside `key`. */
  name: string;
  /** The values that a gate rule joined to make `name`. Each can be blocked, or have an override. */
  parts?: string[];
  /** Matched against the ranges in the lists. */
  address?: Address;
  /** The client chose `name` and nobody checked it, so it cannot earn an exemption. */
  unverified?: boolean;
  /** `name` and `parts` are in lower case, and match a policy's entries in any case. */
  ignoreCase?: boolean;
}

/** Finds what a policy says about a caller by their stored key, or else by one of their names. */
class ByCaller<Value> {
  readonly #exact: Map<string, Value>;
  readonly #lowerCase: Map<string, Value>;

  constructor(entries: [string, Value][]) {
    this.#exact = new Map(entries);
    this.#lowerCase = new Map(entries.map(([name, value]) => [name.toLowerCase(), value]));
  }

  find({ key, name, parts = [], ignoreCase }: Caller, counts?: (name: string) => boolean): Value | undefined {
    if (this.#exact.size === 0) return undefined;
    const byName = ignoreCase ? this.#lowerCase : this.#exact;
    const known = [name, ...parts].find((each) => byName.has(each) && (counts?.(each) ?? true));
    return this.#exact.get(key) ?? (known === undefined ? undefined : byName.get(known));
  }
}

class CallerList {
  readonly #names: ByCaller<true>;
  readonly #ranges: RangeSet;

  constructor(entries: string[]) {
    this.#names = new ByCaller(entries.map((entry) => [entry, true]));
    this.#ranges = new RangeSet(entries);
  }

  hasName(caller: Caller): boolean {
    return this.#names.find(caller) ?? false;
  }

  hasAddress({ address }: Caller): boolean {
    return this.#ranges.has(address);
  }
}

/** A policy that is ready to be applied. */
export interface Policy extends Pick<PolicySettings, "onFailure" | "shadow" | "consistency" | "totals" | "assignable"> {
  /** Empty for inline limits. */
  name: string;
  limits: Limit[];
  overrides: ByCaller<Limit[]>;
  penalties?: Penalties;
  exempt: CallerList;
  blocked: CallerList;
  timeoutMs: number;
}

export type Policies = Record<string, PolicySettings>;
export type PolicyRef = string | AnyLimitSpec | AnyLimitSpec[];

const prepare = memo(
  (settings: PolicySettings, name: string): Policy => ({
    ...settings,
    name,
    limits: resolveLimits(settings.limits, name, settings.shadow),
    overrides: new ByCaller(
      Object.entries(settings.overrides).map(([caller, { limits }]) => [
        caller,
        resolveLimits(limits, name, settings.shadow),
      ]),
    ),
    penalties: resolvePenalties(settings.penalties, name, settings.shadow),
    // A plan is enforced, so it must never take the place of a policy that is only being tried out.
    assignable: settings.assignable && !settings.shadow,
    exempt: new CallerList(settings.exempt),
    blocked: new CallerList(settings.blocked),
    timeoutMs: durationMs(settings.timeout),
  }),
);

export function findPolicy(policies: Policies, name: string): Policy | undefined {
  const settings = Object.hasOwn(policies, name) ? policies[name] : undefined;
  return settings && prepare(settings, name);
}

const INLINE: Policy = { ...prepare(plainPolicy([{ limit: 1, window: "1s" }]), ""), assignable: false };

export const inlinePolicy = (specs: AnyLimitSpec[]): Policy => ({ ...INLINE, limits: resolveLimits(specs) });

export function requirePolicy(policies: Policies, ref: PolicyRef = "default"): Policy {
  if (typeof ref !== "string") return inlinePolicy([ref].flat());
  const policy = findPolicy(policies, ref);
  if (policy) return policy;
  throw invalid(
    "policy",
    `there is no policy "${ref}": add it with PATCH /admin/config, or give inline limits`,
    "unknown_policy",
  );
}

/** What applies to one caller, after their plan, the overrides and the lists. */
export interface AppliedPolicy {
  policy: Policy;
  limits: Limit[];
  penalties?: Penalties;
  /** The list that the caller is on, if any. */
  listing?: "exempt" | "blocked";
}

function listingIn({ blocked, exempt }: Policy, caller: Caller): AppliedPolicy["listing"] {
  if (blocked.hasName(caller) || blocked.hasAddress(caller)) return "blocked";
  return exempt.hasAddress(caller) || (!caller.unverified && exempt.hasName(caller)) ? "exempt" : undefined;
}

/** A client must not be able to claim an address's override by sending that address as its credential. */
const overrideFor = ({ overrides }: Policy, caller: Caller): Limit[] | undefined =>
  overrides.find(caller, (name) => !(caller.unverified && parseRange(name)));

/** An assigned plan replaces the policy that was asked for, but not that policy's lists. */
export function applyPolicy(asked: Policy, plan: Policy | undefined, caller: Caller): AppliedPolicy {
  const listed = listingIn(asked, caller);
  const policy = (!listed && plan) || asked;
  const listing = policy === asked ? listed : listingIn(policy, caller);
  return { policy, limits: overrideFor(policy, caller) ?? policy.limits, penalties: policy.penalties, listing };
}
