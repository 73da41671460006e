import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError, type Query } from "../api.ts";
import { withValue } from "../json.ts";
import { go, place } from "../navigation.tsx";
import { Bind } from "./binding.tsx";
import { isRepeatClick, useBusy } from "./buttons.tsx";
import { Actions, Notice, type Parent } from "./parts.tsx";

export interface FormProps<Values> {
  initial?: Values;
  /** The submit button's text. */
  verb: string;
  look?: "primary" | "danger";
  /** What it throws is shown, at the fields that it names. */
  onSubmit(values: Values): unknown;
  /** Puts the fields and the button on one line. */
  inline?: boolean;
  /** Shown before the submit button. */
  cancel?: ComponentChildren;
  children?: ComponentChildren | ((values: Values) => ComponentChildren);
}

/** Unfolds the fields that have errors, and focuses the first. Returns how many there are. */
export function revealErrors(within: Element): number {
  for (const folded of within.querySelectorAll<HTMLDetailsElement>("details:has([aria-invalid])")) folded.open = true;
  const invalid = within.querySelectorAll<HTMLElement>("[aria-invalid]");
  invalid[0]?.focus();
  return invalid.length;
}

export function Form<Values extends object>({
  initial,
  verb,
  look,
  onSubmit,
  inline,
  cancel,
  children,
}: FormProps<Values>) {
  const [values, setValues] = useState(initial ?? ({} as Values));
  const [failure, setFailure] = useState<Error | undefined>(undefined);
  const [isShownAtField, setShownAtField] = useState(false);
  const [busy, run] = useBusy();
  const form = useRef<HTMLFormElement>(null);
  const errors = (failure instanceof ApiError && failure.problem.errors) || [];

  useLayoutEffect(() => {
    const marked = failure && form.current ? revealErrors(form.current) : 0;
    setShownAtField(marked > 0 && marked >= errors.length);
  }, [failure, errors.length]);

  function submit(event: Event): void {
    event.preventDefault();
    run(() => {
      setFailure(undefined);
      return onSubmit(values);
    }).catch(setFailure);
  }

  return (
    <form ref={form} class={inline ? "inline" : "stack"} onSubmit={submit}>
      <Bind value={values} errors={errors} onChange={(path, value) => setValues((old) => withValue(old, path, value))}>
        {typeof children === "function" ? children(values) : children}
      </Bind>
      {failure && !isShownAtField && (
        <Notice tone="bad" alert>
          {failure.message}
        </Notice>
      )}
      <Actions>
        {cancel}
        <button
          type="submit"
          onClick={(event) => isRepeatClick(event) && event.preventDefault()}
          class={look}
          aria-disabled={busy || undefined}
        >
          {verb}
        </button>
      </Actions>
    </form>
  );
}

/** A form whose fields become the query of the present page. */
export function Filter({ defaults, children }: Parent & { defaults?: Query }) {
  const { name, query } = place.value;
  return (
    <Form<Query>
      inline
      verb="Show"
      initial={{ ...defaults, ...query, cursor: undefined }}
      onSubmit={(values) => go(name, values)}
    >
      {children}
    </Form>
  );
}
