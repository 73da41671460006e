import { useLayoutEffect, useState } from "preact/hooks";

/** A value that outlives any one page. */
export class Store<Value> {
  readonly #listeners = new Set<() => void>();

  constructor(public value: Value) {}

  set(value: Value): void {
    this.value = value;
    for (const listener of this.#listeners) listener();
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

/** The store's value. The component is drawn again when it changes. */
export function useStore<Value>(store: Store<Value>): Value {
  const [, setDrawn] = useState({ value: store.value });
  useLayoutEffect(() => store.subscribe(() => setDrawn({ value: store.value })), [store]);
  return store.value;
}
