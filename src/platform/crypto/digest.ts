const encoder = new TextEncoder();

/** The first `bytes` of a text's SHA-256, in hex. */
export async function digest(text: string, bytes: number): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", encoder.encode(text)), 0, bytes).toHex();
}

/** Random bytes, in hex. */
export const randomId = (bytes: number): string => crypto.getRandomValues(new Uint8Array(bytes)).toHex();
