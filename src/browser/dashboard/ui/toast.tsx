import { Store, useStore } from "../store.ts";

/** A message stays for long enough to be noticed, and then read slowly. */
const shownMs = (text: string): number => 4000 + 80 * text.length;

const latest = new Store<{ text: string; failed: boolean } | null>(null);

/** Tells the outcome of an action. A failure stays until it is dismissed or replaced. */
export function toast(text: string, failed = false): void {
  const message = { text, failed };
  latest.set(message);
  if (!failed) setTimeout(() => latest.value === message && latest.set(null), shownMs(text));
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
