// Reads a line of an access log in the common or combined format, as nginx and Apache write them.
import { type Client, clientAt } from "../../gate/rules.ts";
import { parseEndpoint } from "../../platform/input/address.ts";
import { MAX_LINE_LENGTH } from "./lines.ts";

/** One logged request. */
export interface Entry {
  atMs: number;
  /** Present in Apache's `vhost_combined` format. */
  host?: string;
  client: Client;
  method: string;
  /** The path and query. */
  target: string;
  status: number;
  referer?: string;
  userAgent?: string;
}

const QUOTED = String.raw`"([^"\\]*(?:\\.[^"\\]*)*)"`;
/** From the time onwards. Fields that a server adds at the end are ignored. */
const FIELDS = new RegExp(
  String.raw`\s\[(\d[^\]]{0,40})\]\s+${QUOTED}\s+(\d{3})\s+(?:\d+|-)(?:\s+${QUOTED}\s+${QUOTED})?`,
);
const TIME = /^(\d\d?)\/([a-z]{3})\/(\d{4}):(\d\d:\d\d:\d\d(?:\.\d+)?)\s+([+-]\d\d):?(\d\d)$/i;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const REQUEST = /^([a-z-]+) +(?:https?:\/\/[^/\s?]+|(?=\/))(\S*)/i;
/** The client, its identity and its user, and before them perhaps the server's name and port. */
const HEAD = /^\s*(?:([\w.-]{1,253})(?::\d+)?\s+(?=[^\s-]\S*\s+\S+\s+[^\s[]))?(\S*)/i;
const HOST_NAME = /^(?=.*[a-z])[\w.-]+$/i;

const CACHED_TEXTS = 200_000;

/** A copy of part of a line, to keep. The part itself would keep its whole chunk of the file in memory. */
export const detached = (text: string): string => ` ${text}`.slice(1);

/** Neighbouring lines mostly repeat their times and clients, and reading those is most of a line's cost. */
function cached<Value>(read: (text: string) => Value | undefined) {
  const values = new Map<string, Value | undefined>();
  return (text: string): Value | undefined => {
    const known = values.get(text);
    if (known !== undefined) return known;
    const copy = detached(text);
    const value = read(copy);
    if (values.size === CACHED_TEXTS) values.clear();
    values.set(copy, value);
    return value;
  };
}

const readTime = cached((text) => {
  const [, day = "", monthName = "", year, clock, zoneHours, zoneMinutes] = TIME.exec(text) ?? [];
  const month = String(MONTHS.indexOf(monthName.toLowerCase()) + 1);
  const date = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  const atMs = Date.parse(`${date}T${clock}${zoneHours}:${zoneMinutes}`);
  // Date.parse takes 31 February for a day in March.
  return atMs >= 0 && new Date(date).getUTCDate() === Number(day) ? atMs : undefined;
});

/** A server that looks names up logs them in place of addresses. */
const readClient = cached((text): Client | undefined => {
  const address = parseEndpoint(text);
  if (address || text === "-" || text === "unix:") return clientAt(address);
  return HOST_NAME.test(text) ? { name: text.toLowerCase() } : undefined;
});

/** Both servers write a byte that is not printable as `\xHH`, which a URL writes as `%HH`. */
const unescaped = (field: string): string =>
  field.includes("\\") ? field.replace(/\\(?:x([\da-f]{2})|(["\\]))/gi, (_, hex, plain) => plain ?? `%${hex}`) : field;

const headerOf = (field: string | undefined): string | undefined =>
  field === undefined || field === "-" ? undefined : unescaped(field);

/** Returns the request on a line, or what is wrong with the line. */
export function readEntry(line: string): Entry | string {
  if (line.length > MAX_LINE_LENGTH) return `is over ${MAX_LINE_LENGTH} characters long`;
  const fields = FIELDS.exec(line);
  if (!fields) return line.includes("\0") ? "is not UTF-8 text" : "is not in the common or combined log format";
  const [, time = "", request = "", status, referer, userAgent] = fields;

  const [, host, written = ""] = HEAD.exec(line) ?? [];
  const client = readClient(written);
  if (!client) return "does not start with the client's address or host name";
  const atMs = readTime(time);
  if (atMs === undefined) return "has no time such as [10/Oct/2026:13:55:36 +0000]";
  const [, method, target = ""] = REQUEST.exec(request) ?? [];
  if (method === undefined) return "holds no HTTP request for a path";
  return {
    atMs,
    host: host?.toLowerCase(),
    client,
    method: method.toUpperCase(),
    target: unescaped(target.startsWith("/") ? target : `/${target}`),
    status: Number(status),
    referer: headerOf(referer),
    userAgent: headerOf(userAgent),
  };
}
