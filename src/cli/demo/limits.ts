import { type Api, say } from "./api.ts";

/** Inline, so that no configured policy is needed or touched. */
const POLICY = { limit: 10, window: "1m" };

export async function showLimits(api: Api, run: string): Promise<void> {
  say(`Each user may make ${POLICY.limit} calls a minute. + is allowed, and x is refused.`);
  for (const [user, calls] of Object.entries({ heavy: 25, light: 3 })) {
    let [marks, outcome] = ["", "all passed"];
    for (let call = 0; call < calls; call++) {
      const request = { key: `demo-${user}-${run}`, policy: POLICY };
      const { allowed, retryAfterMs } = await api<{ allowed: boolean; retryAfterMs: number }>(
        "POST",
        "/limit",
        request,
      );
      marks += allowed ? "+" : "x";
      if (!allowed) outcome = `limited, and told to retry in ${retryAfterMs} ms`;
    }
    say(`${user} user  ${marks.padEnd(25)}  ${outcome}`);
  }
}
