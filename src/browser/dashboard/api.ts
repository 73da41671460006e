// Calls to Tallygate's own routes, and the key that opens them.
import type { FieldError } from "../../platform/input/validate.ts";

const STORED_KEY = "tallygate.key";
const TIMEOUT_MS = 30_000;

export type Query = Record<string, string | null | undefined>;

interface Options {
  body?: unknown;
  headers?: Record<string, string>;
  timeoutMs?: number;
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly errors: FieldError[] = [],
  ) {
    super(detail);
  }
}

/** The key lasts as long as the tab, and leaves it only in an Authorization header. */
export const session = {
  key: (): string | null => sessionStorage.getItem(STORED_KEY),
  set(key: string | null): void {
    if (key === null) sessionStorage.removeItem(STORED_KEY);
    else sessionStorage.setItem(STORED_KEY, key);
    dispatchEvent(new Event("sessionchange"));
  },
};

/** Leaves out the fields that have no value. */
export function withQuery(path: string, query: Query = {}): string {
  const fields = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return fields.length > 0 ? `${path}?${new URLSearchParams(fields)}` : path;
}

/** Resolves to a successful reply. Anything else is an ApiError whose message can be shown. */
export async function request(
  method: string,
  path: string,
  { body, headers, timeoutMs = TIMEOUT_MS }: Options = {},
): Promise<Response> {
  const response = await fetch(path, {
    method,
    body: JSON.stringify(body),
    headers: { authorization: `Bearer ${session.key()}`, ...headers },
    cache: "no-store",
    signal: AbortSignal.timeout(timeoutMs),
  }).catch(() => {
    throw new ApiError(0, "Tallygate did not answer. Check the connection, and that the Worker is running.");
  });
  if (response.ok) return response;

  if (response.status === 401) {
    // READ_KEY opens these routes and no others, so a refusal here means that the key is no longer valid at all.
    if (method !== "GET" || !path.startsWith("/admin/"))
      throw new ApiError(401, "This needs ADMIN_KEY. Sign out, and sign in with it.");
    if (session.key() !== null) session.set(null);
  }
  const problem: { detail?: string; errors?: FieldError[] } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.detail ?? `Tallygate answered ${response.status}.`, problem.errors);
}

export const get = async <Reply>(path: string, query?: Query): Promise<Reply> =>
  (await request("GET", withQuery(path, query))).json();

export const post = async <Reply>(path: string, body?: unknown): Promise<Reply> =>
  (await request("POST", path, { body })).json();
