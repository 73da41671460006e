/** An object's rows beside its state. A change is seen at once, and is durable with the state's next save. */
export interface Rows {
  get<Value>(key: string): Value | undefined;
  put(key: string, value: unknown): void;
  delete(key: string): void;
}
