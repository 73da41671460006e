type Fields = Record<string, string | number | boolean | undefined>;

// Workers observability indexes the fields of a logged object. Pass no keys, addresses or secrets.

/** An error can quote a URL, whose query may hold a key or a credential. */
const withoutQueries = (text: string): string => text.replace(/(\w:\/\/[^\s?]*)\?\S*/g, "$1");

export function logEvent(event: string, fields: Fields = {}): void {
  console.log({ event, ...fields });
}

export function logFault(event: string, error: unknown, fields: Fields = {}): void {
  const logged = Object.entries({ event, error: String(error), ...fields });
  console.error(
    Object.fromEntries(
      logged.map(([name, value]) => [name, typeof value === "string" ? withoutQueries(value) : value]),
    ),
  );
}
