/** A timer that is set for longer fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Waits for any length of time. Rejects with the signal's reason if it aborts first. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  for (let leftMs = ms; leftMs > 0; leftMs -= MAX_TIMER_MS) {
    await new Promise<void>((resolve) => {
      const timer = setTimeout(wake, Math.min(leftMs, MAX_TIMER_MS));
      signal?.addEventListener("abort", wake);
      function wake() {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        resolve();
      }
    });
    signal?.throwIfAborted();
  }
}
