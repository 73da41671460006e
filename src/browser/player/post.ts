import type { PlayTicket } from "../../views/schemas.ts";

/** With the pauses between them, these cover an outage of about three minutes. */
const MAX_TRIES = 10;
const FIRST_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 60_000;
/** A token lives no longer, and a larger delay would overflow the timer. */
const MAX_RETRY_AFTER_MS = 3_600_000;
const TIMEOUT_MS = 15_000;

/** The events after which a page may never run again. A phone can discard a hidden tab with no `pagehide`. */
export const LAST_CHANCES = ["pagehide", "visibilitychange"];

export interface Reply {
  /** 0 when the network failed. */
  status: number;
  retryAfterMs: number;
  content?: Partial<PlayTicket> & { detail?: string; retryAfterMs?: number | null };
}

/** Waits for `ms`, or until one of the window's `events`. */
export function pause(ms: number, events: string[]): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      for (const event of events) removeEventListener(event, end, true);
      resolve();
    };
    const timer = setTimeout(end, ms);
    for (const event of events) addEventListener(event, end, true);
  });
}

async function postOnce(url: string, init: RequestInit): Promise<Reply> {
  try {
    const signal = AbortSignal.timeout?.(TIMEOUT_MS);
    const response = await fetch(url, { method: "POST", credentials: "omit", signal, ...init });
    const content: Reply["content"] = await response.json().catch((error) => {
      // A body that is not JSON is an answer. One that broke off is not.
      if (error.name !== "SyntaxError") throw error;
    });
    const retryAfterMs = content?.retryAfterMs || Number(response.headers.get("retry-after")) * 1000 || 0;
    return { status: response.status, retryAfterMs, content };
  } catch {
    return { status: 0, retryAfterMs: 0 };
  }
}

const isTemporary = (status: number): boolean => [0, 408, 425, 429].includes(status) || status >= 500;

/** Posts until the answer is final, the tries run out or it is no longer wanted. `hurryOn` events cut a pause short. */
export async function post(url: string, init: RequestInit, hurryOn: string[], isWanted = () => true): Promise<Reply> {
  for (let tries = 1; ; tries++) {
    const reply = await postOnce(url, init);
    if (!isTemporary(reply.status) || tries === MAX_TRIES) return reply;
    // The random part keeps the viewers who met one outage from all returning at once.
    const backoffMs = Math.min(MAX_PAUSE_MS, FIRST_PAUSE_MS * 2 ** (tries - 1)) * (1 - Math.random() / 2);
    await pause(Math.min(MAX_RETRY_AFTER_MS, Math.max(backoffMs, reply.retryAfterMs)), ["online", ...hurryOn]);
    if (!isWanted()) return reply;
  }
}
