/** A value that is usually at hand. Each promise costs a request about a microsecond, so the busiest paths make few. */
export type Soon<Value> = Value | Promise<Value>;

/** Like `then`, but at once if the value is there. */
export const after = <Value, Result>(value: Soon<Value>, next: (value: Value) => Soon<Result>): Soon<Result> =>
  value instanceof Promise ? value.then(next) : next(value);
