// Calls to Tallygate's own routes.
import type { FieldError } from "./replies.ts";
import { revokedSession, session } from "./session.ts";
import { Store } from "./store.ts";

const TIMEOUT_MS = 30_000;
/** A file holds every row, and may be large. */
const FILE_TIMEOUT_MS = 600_000;

export type Query = Record<string, string | null | undefined>;

interface Options {
  /** A file is sent as it is, and anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  timeoutMs?: number;
}

interface Problem {
  code?: string;
  errors?: FieldError[];
  /** The days that need a recount first. */
  days?: string[];
}

/** A failure whose message can be shown. The status is 0 when there was no reply. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly problem: Problem = {},
  ) {
    super(detail);
  }
}

/** A fault in one field that is found before anything is sent. */
export const fieldError = (field: string, message: string): ApiError =>
  new ApiError(422, message, { errors: [{ field, message }] });

/** Counts the changes made from this tab. Whatever is on screen reloads after each. */
export const changesMade = new Store(0);

/** Leaves out the fields that have no value. */
export function withQuery(path: string, query: Query = {}): string {
  const fields = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return fields.length > 0 ? `${path}?${new URLSearchParams(fields)}` : path;
}

/** A template tag for paths, which percent-encodes each value. */
export const path = (parts: TemplateStringsArray, ...values: string[]): string =>
  String.raw(parts, ...values.map(encodeURIComponent));

/** Resolves to a successful reply, and throws an ApiError for any other. */
export async function request(
  method: string,
  path: string,
  { body, headers, timeoutMs = TIMEOUT_MS }: Options = {},
): Promise<Response> {
  const sender = session.value;
  const response = await fetch(path, {
    method,
    body: body instanceof Blob ? body : JSON.stringify(body),
    headers: {
      authorization: `Bearer ${sender?.key}`,
      ...(sender?.actor && { "tallygate-actor": encodeURIComponent(sender.actor) }),
      ...headers,
    },
    cache: "no-store",
    signal: AbortSignal.timeout(timeoutMs),
  }).catch(() => {
    throw new ApiError(0, "Tallygate did not answer. Check the connection, and that the Worker is running.");
  });
  if (response.ok) return response;

  // A read-only session calls only routes that its key opens, so a 401 means that the key has been replaced.
  if (response.status === 401 && sender && sender === session.value) {
    revokedSession.set({ actor: sender.actor, readOnly: sender.readOnly });
    session.set(null);
  }
  const problem: Problem & { detail?: string } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.detail ?? `Tallygate answered ${response.status}.`, problem);
}

export const get = async <Reply>(path: string, query?: Query): Promise<Reply> =>
  (await request("GET", withQuery(path, query))).json();

/** A read whose input must stay out of the URL, or is too long for it. */
export const lookUp = async <Reply>(path: string, body: unknown): Promise<Reply> =>
  (await request("POST", path, { body })).json();

/** A call that changes something. A failure also reloads the screen, whose age may be the cause. */
export async function send<Reply>(method: string, path: string, body?: unknown): Promise<Reply> {
  const timeoutMs = body instanceof Blob ? FILE_TIMEOUT_MS : TIMEOUT_MS;
  try {
    return await (await request(method, path, { body, timeoutMs })).json();
  } finally {
    changesMade.set(changesMade.value + 1);
  }
}

/** Saves a reply as a file, with the parts that its Link header leads to. A plain link could not carry the key. */
export async function download(name: string, path: string, query?: Query): Promise<void> {
  const parts: Blob[] = [];
  for (let next: string | undefined = withQuery(path, query); next; ) {
    const response = await request("GET", next, { timeoutMs: FILE_TIMEOUT_MS });
    parts.push(await response.blob());
    next = /^<(\/admin\/.*)>; rel="next"/.exec(response.headers.get("link") ?? "")?.[1];
  }
  const href = URL.createObjectURL(new Blob(parts));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), FILE_TIMEOUT_MS);
}
