import * as z from "zod";
import { invalid } from "../../platform/input/problem.ts";

/** The row that a page ended on. */
export interface Position {
  creator: string | null;
  video?: string;
}

/** Names can hold any character, and a cursor has to survive being pasted into a URL. */
export const toCursor = ({ creator, video }: Position): string =>
  new TextEncoder().encode(JSON.stringify({ creator, video })).toBase64({ alphabet: "base64url", omitPadding: true });

const position = z.object({ creator: z.string().nullable(), video: z.string().optional() });

export function fromCursor(cursor: string | undefined): Position | undefined {
  if (!cursor) return undefined;
  try {
    const bytes = Uint8Array.fromBase64(cursor, { alphabet: "base64url" });
    return position.parse(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    throw invalid("cursor", "is not one that this list gave: send it back unchanged");
  }
}
