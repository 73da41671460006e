type Fields = Record<string, string | number | boolean | undefined>;

// Workers observability indexes the fields of a logged object. Pass no keys, addresses or secrets.

export function logEvent(event: string, fields: Fields = {}): void {
  console.log({ event, ...fields });
}

export function logFault(event: string, error: unknown, fields: Fields = {}): void {
  console.error({ event, error: String(error), ...fields });
}
