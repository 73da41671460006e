/** Turns one kind of value into a work line and back. A line is ASCII, and its key is what comes before its first space. */
export interface Codec<Value> {
  encode(value: Value): string;
  decode(line: string): Value;
}

export const keyOf = (line: string): string => line.slice(0, line.indexOf(" "));

/** The key of a figure that belongs to the whole day. Videos in lines are percent-encoded, so none can have it. */
export const WHOLE_DAY = ":";

/** Lines that sort by `rank`, lowest first. They all share a key, so they meet in one task. */
export function ranked<Value>(codec: Codec<Value>): Codec<{ rank: number; value: Value }> {
  return {
    encode: ({ rank, value }) => `${WHOLE_DAY} ${rank.toFixed(12)} ${codec.encode(value)}`,
    decode(line) {
      const end = line.indexOf(" ", 2);
      return { rank: Number(line.slice(2, end)), value: codec.decode(line.slice(end + 1)) };
    },
  };
}
