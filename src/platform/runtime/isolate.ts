import type { Env } from "./env.ts";

/**
 * Memory that lasts as long as the isolate. It hangs on a binding rather than on the module, so that
 * two sets of bindings never share a cache, and a copy of `env` still finds its own.
 */
export function perIsolate<Value>(create: () => Value): (env: Env) => Value {
  const values = new WeakMap<object, Value>();
  return (env) => {
    let value = values.get(env.KEYS);
    if (value === undefined) {
      value = create();
      values.set(env.KEYS, value);
    }
    return value;
  };
}
