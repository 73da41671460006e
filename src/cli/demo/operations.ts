import { type Api, say } from "./api.ts";

interface Health {
  status: string;
  problems: { detail: string }[];
}

interface History {
  changes: { actor: string | null; action: string }[];
}

export async function showOperations(api: Api): Promise<void> {
  const { status, problems } = await api<Health>("GET", "/admin/health");
  say(`Health: ${status}.`);
  for (const { detail } of problems) say(`  ${detail}`);
  say("The latest changes:");
  const { changes } = await api<History>("GET", "/admin/history?limit=3");
  for (const { actor, action } of changes) say(`  ${action}, by ${actor ?? "someone unnamed"}`);
  const { url } = await api<{ url: string }>("POST", "/admin/links", { creator: "demo-grace", expiresIn: "1d" });
  say(`A creator sees their own earnings, with no key, at ${url}`);
}
