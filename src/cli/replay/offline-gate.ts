// The gate's rules and the limiter's algorithms, with the budgets in memory.
import { ALGORITHMS } from "../../core/algorithms/index.ts";
import { type Decision, stateless } from "../../core/decision.ts";
import type { Limit } from "../../core/limit.ts";
import { type Slots, take } from "../../core/slots.ts";
import { chargingOrder, type Identity, isShared, keepsCharge, refuseLongDelay } from "../../gate/rules.ts";
import { matchingRules, type Rule, type Site } from "../../gate/sites.ts";
import { type Policies, type Policy, requirePolicy, termsFor } from "../../limits/worker/policy.ts";
import { memo } from "../../platform/runtime/memo.ts";
import type { Entry } from "./entry.ts";

export interface Refusals {
  count: number;
  firstMs: number;
  lastMs: number;
}

/** What one rule did. */
export interface RuleTotals {
  /** Tells the rule's budgets from those of other rules. */
  index: number;
  matched: number;
  /** By the caller's address or credential. */
  refusals: Map<string, Refusals>;
}

/** A log says neither how long a request took nor what credit was granted. */
export const isReplayable = ({ algorithm }: Limit): boolean => ALGORITHMS[algorithm].kind === undefined;

const replayable = memo((limits: Limit[]) => limits.filter(isReplayable));

const NO_SLOTS: Slots = new Map();
const FIRST_SWEEP_SIZE = 10_000;

function decide(policy: Policy, identity: Identity, rule: Rule, slots: Slots, nowMs: number) {
  const terms = termsFor(policy, undefined, { key: "", ...identity });
  const limits = replayable(terms.limits);
  if (terms.standing === "blocked") return { decision: stateless("blocked", limits, null), slots };
  if (terms.standing === "exempt" || limits.length === 0) return { decision: stateless("exempt", limits, 0), slots };
  return take(slots, limits, rule.cost ?? 1, nowMs, terms.penalties);
}

const passes = ({ shadow }: Policy, decision: Decision): boolean =>
  (shadow ? decision : refuseLongDelay(decision)).allowed;

export class OfflineGate {
  readonly #totals = new Map<Rule, RuleTotals>();
  readonly #budgets = new Map<string, Slots>();
  #sweepSize = FIRST_SWEEP_SIZE;
  refused = 0;

  constructor(private readonly policies: Policies) {}

  totalsOf(rule: Rule): RuleTotals {
    const totals = this.#totals.get(rule) ?? { index: this.#totals.size, matched: 0, refusals: new Map() };
    this.#totals.set(rule, totals);
    return totals;
  }

  /** Charges every rule that matches, or none, as the gate does. */
  visit(site: Site, { method, target, client, status, referer, userAgent }: Entry, nowMs: number): void {
    const url = new URL(`https://${site.host}${target}`);
    const logged: Record<string, string | undefined> = { referer, "user-agent": userAgent, host: site.host };
    const headers = { get: (name: string) => logged[name.toLowerCase()] ?? null };
    const charges = chargingOrder(matchingRules(site, method, url.pathname), { url, headers, client });
    for (const { rule } of charges) this.totalsOf(rule).matched++;

    const charged = new Map<string, Slots>();
    for (const { rule, identity } of charges) {
      const policy = requirePolicy(this.policies, rule.policy);
      const scope = isShared(rule, identity) ? "caller" : this.totalsOf(rule).index;
      const key = JSON.stringify([scope, identity.unverified, identity.name]);
      const { decision, slots } = decide(policy, identity, rule, charged.get(key) ?? this.#slotsOf(key), nowMs);
      if (passes(policy, decision)) {
        if (keepsCharge(rule, status)) charged.set(key, slots);
        continue;
      }
      this.#countRefusal(rule, identity.name, nowMs);
      // A refusal spends nothing, but it can start a penalty.
      if (!decision.allowed && !charged.has(key)) this.#budgets.set(key, slots);
      if (policy.shadow) continue;
      this.refused++;
      charged.clear();
      break;
    }
    for (const [key, slots] of charged) this.#budgets.set(key, slots);
    if (this.#budgets.size >= this.#sweepSize) this.#sweep(nowMs);
  }

  #slotsOf(key: string): Slots {
    return this.#budgets.get(key) ?? NO_SLOTS;
  }

  #countRefusal(rule: Rule, caller: string, nowMs: number): void {
    const { refusals } = this.totalsOf(rule);
    const earlier = refusals.get(caller);
    if (earlier) Object.assign(earlier, { count: earlier.count + 1, lastMs: nowMs });
    // A slice would keep its whole chunk of the file in memory.
    else refusals.set(Buffer.from(caller).toString(), { count: 1, firstMs: nowMs, lastMs: nowMs });
  }

  /** Forgets the budgets that are whole again, so that memory follows the active callers and not the log's length. */
  #sweep(nowMs: number): void {
    for (const [key, slots] of this.#budgets) {
      if ([...slots.values()].every(({ wholeAtMs }) => wholeAtMs <= nowMs)) this.#budgets.delete(key);
    }
    this.#sweepSize = Math.max(FIRST_SWEEP_SIZE, 2 * this.#budgets.size);
  }
}
