/** Works out something from a part of the configuration once, and keeps it for as long as that part is in force. */
export function memo<Settings extends object, More extends unknown[], Value>(
  derive: (settings: Settings, ...more: More) => Value,
): (settings: Settings, ...more: More) => Value {
  const values = new WeakMap<Settings, Value>();
  return (settings, ...more) => {
    let value = values.get(settings);
    if (value === undefined) {
      value = derive(settings, ...more);
      values.set(settings, value);
    }
    return value;
  };
}
