import { type Api, say } from "./api.ts";

const BALANCE = { algorithm: "balance", name: "credits", unit: "tokens" };
const [GRANTED, ESTIMATE, USED] = [10_000, 4000, 3500];

/** Charges an estimate for each call and settles what it used, until the credit runs out. */
export async function showCredit(api: Api, run: string): Promise<void> {
  const key = `demo-customer-${run}`;
  await api("POST", "/admin/grants", { key, name: BALANCE.name, amount: GRANTED, id: `demo-payment-${run}` });
  say(`A customer buys ${GRANTED} tokens. Each call reserves ${ESTIMATE}, and turns out to use ${USED}.`);
  for (let call = 1; call <= GRANTED / USED + 1; call++) {
    const [id, request] = [`call-${call}`, { key, policy: BALANCE, cost: { tokens: ESTIMATE } }];
    const { allowed } = await api<{ allowed: boolean }>("POST", "/limit", { ...request, id });
    if (allowed) await api("POST", "/limit/settle", { key, id, cost: { tokens: USED } });
    const { remaining } = await api<{ remaining: number }>("POST", "/limit/peek", { ...request, cost: 0 });
    say(`call ${call}  ${allowed ? "allowed" : "refused"}, ${remaining} tokens left`);
  }
}
