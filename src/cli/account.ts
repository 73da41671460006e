// What a new Cloudflare account lacks, and how to tell from wrangler's failure.

/** The entry that wrangler adds to its record for tools when a command fails. */
export interface CommandFailure {
  code?: number | string;
  message?: string;
}

const R2_NOT_ENABLED = 10042;
const NO_SUBDOMAIN = 10063;

const ENABLE_R2 =
  "Tallygate keeps its view log in R2, which a new account has to enable once. " +
  'Open "R2 Object Storage" at https://dash.cloudflare.com, and follow its steps.';
const ADD_SUBDOMAIN =
  "The account needs a workers.dev subdomain, even for a Worker on your own domain, because Workflows use it. " +
  'Opening "Workers & Pages" at https://dash.cloudflare.com for the first time creates one.';
const THEN_REPEAT = "Then deploy again, which goes on from here.";

/** What to do about a failed upload. */
export function accountAdvice({ code, message = "" }: CommandFailure = {}): string {
  if (code === R2_NOT_ENABLED) return `${ENABLE_R2}\n${THEN_REPEAT}`;
  // Wrangler's own check for a subdomain fails with no code.
  if (code === NO_SUBDOMAIN || message.includes("workers.dev subdomain")) return `${ADD_SUBDOMAIN}\n${THEN_REPEAT}`;
  return "If this is a new Cloudflare account, check that it has R2 enabled and a workers.dev subdomain: see docs/install.md.";
}
