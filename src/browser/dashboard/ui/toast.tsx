import { Store, useStore } from "../store.ts";

const SHOWN_MS = 8000;

const latest = new Store<{ text: string; failed: boolean } | null>(null);

/** Tells the outcome of an action. A failure stays until it is dismissed or replaced. */
export function toast(text: string, failed = false): void {
  const message = { text, failed };
  latest.set(message);
  if (!failed) setTimeout(() => latest.value === message && latest.set(null), SHOWN_MS);
}

export function Toast() {
  const message = useStore(latest);
  return (
    <div class="toasts" role="status">
      {message && (
        <div class={message.failed ? "toast bad" : "toast good"}>
          <p class="dotted">{message.text}</p>
          {message.failed && (
            <button type="button" class="quiet" onClick={() => latest.set(null)}>
              Dismiss
            </button>
          )}
        </div>
      )}
    </div>
  );
}
