import type { ConfigDocument } from "../schema.ts";
import type { Check, Fault } from "./check.ts";

/** Codes that a runtime's own list may lack: recent ones, and units of account. */
const RARE_CURRENCIES = ["SLE", "VED", "XCG", "ZWG", "CLF", "UYI", "UYW"];

function* knownCurrency({ payouts: { currency } }: ConfigDocument): Iterable<Fault> {
  if ([...Intl.supportedValuesOf("currency"), ...RARE_CURRENCIES].includes(currency)) return;
  yield { path: ["payouts", "currency"], message: `"${currency}" is not an ISO 4217 code, such as "USD" or "JPY"` };
}

/** Of two such entries, neither would be the latest. */
function* distinctRates({ payouts: { rates } }: ConfigDocument): Iterable<Fault> {
  const firsts = new Map<string, number>();
  for (const [index, { from, creator, country }] of rates.entries()) {
    const scope = JSON.stringify([from, creator, country]);
    const first = firsts.get(scope);
    if (first === undefined) firsts.set(scope, index);
    else
      yield {
        path: ["payouts", "rates", index],
        message: `has the same day, creator and country as entry ${first}: remove one of them`,
      };
  }
}

export const payoutChecks: Check[] = [knownCurrency, distinctRates];
