import { useRef, useState } from "preact/hooks";
import { canChange } from "../session.ts";
import { toast } from "./toast.tsx";

/** Runs one piece of work at a time: a call made while another is under way is dropped. */
export function useBusy(): [busy: boolean, run: (work: () => unknown) => Promise<void>] {
  const running = useRef(false);
  const [busy, setBusy] = useState(false);
  async function run(work: () => unknown): Promise<void> {
    if (running.current) return;
    running.current = true;
    setBusy(true);
    try {
      await work();
    } finally {
      running.current = false;
      setBusy(false);
    }
  }
  return [busy, run];
}

/** The second click of a double click, which may land on something that the first one changed. */
export const isRepeatClick = ({ detail }: MouseEvent): boolean => detail > 1;

interface ButtonProps {
  children: string;
  onClick(): unknown;
  look?: "primary" | "danger" | "quiet";
  /** It changes something, so a read-only session is not shown it. */
  changes?: boolean;
  /** What it acts on, for screen readers, where other rows have the same button. */
  about?: string;
  disabled?: boolean;
}

export function Button({ children, onClick, look, changes, about, disabled }: ButtonProps) {
  const [busy, run] = useBusy();
  if (changes && !canChange()) return null;
  return (
    <button
      type="button"
      class={look}
      aria-label={about && `${children} ${about}`}
      // Unlike `disabled`, this leaves the keyboard's focus where it is.
      aria-disabled={disabled || busy || undefined}
      onClick={(event) =>
        disabled || isRepeatClick(event) || run(onClick).catch((error: Error) => toast(error.message, true))
      }
    >
      {children}
    </button>
  );
}
