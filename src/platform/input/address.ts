import ipaddr from "ipaddr.js";

export type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** Keeps ordinary keys away from the parser, which would read "12345" as an address. */
const ADDRESS_SHAPE = /^(\d{1,3}(\.\d{1,3}){3}|[\da-f]{0,4}:[\da-f]{0,4}:[\da-f:.]*)$/i;

const PLAIN_IPV4 = /^((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(\.(?!$)|$)){4}$/;

/** Most keys fail this at their first character, and go no further. */
const RANGE_START = /^\s*\[?[\da-f]{0,4}[.:]/i;

/** The last 32 bits of these are an IPv4 client's address (RFC 6052 and RFC 6145). */
const TRANSLATOR_PREFIXES = ["64:ff9b::/96", "::ffff:0:0:0/96"].map((range) => ipaddr.parseCIDR(range));
/** Each network chooses where in these the IPv4 address lies (RFC 8215), so each whole address is one client. */
const LOCAL_TRANSLATORS = ipaddr.parseCIDR("64:ff9b:1::/48");

/** Without the spaces that a list leaves around an address, or the brackets of a URL. */
const bare = (text: string): string => text.trim().replace(/^\[(.*)\]/, "$1");

/** Reads an address. An IPv4 address mapped into IPv6 comes back as IPv4. */
export function parseAddress(text: string | null | undefined): Address | undefined {
  // The library's own parser tries several notations in turn, and this is the common one.
  if (text && PLAIN_IPV4.test(text)) return new ipaddr.IPv4(text.split(".").map(Number));
  return text && ADDRESS_SHAPE.test(text) && ipaddr.isValid(text) ? ipaddr.process(text) : undefined;
}

/** Reads an address as sockets and proxies write it: also `192.0.2.9:50001`, `[2001:db8::1]:443` or `fe80::1%eth0`. */
export function parseEndpoint(text: string | null | undefined): Address | undefined {
  if (!text || !RANGE_START.test(text)) return undefined;
  const host = text.trim().replace(/^(?:\[(.*)\]|([\d.]+)|(::ffff:\d+\.[\d.]+))(?::\d{1,5})?$/i, "$1$2$3");
  return parseAddress(host.replace(/%[\w.-]+$/, ""));
}

/** Whether a key is an address or a range, however it is written, or starts a list of them as `X-Forwarded-For` does. */
export function holdsAddress(key: string): boolean {
  if (!RANGE_START.test(key)) return false;
  const [first = ""] = key.split(",", 1);
  // Node joins an IPv6 address to its port with no brackets.
  return Boolean(parseRange(first) ?? parseEndpoint(first) ?? parseEndpoint(first.replace(/:\d{1,5}\s*$/, "")));
}

/** The address that Cloudflare saw. Only a Worker can trust it: anywhere else a client can write this header. */
export const clientAddress = (headers: { get(name: string): string | null }): Address | undefined =>
  parseAddress(headers.get("cf-connecting-ip"));

function leadingBits(address: Address, bits: number): string {
  const bytes = address
    .toByteArray()
    .map((byte, index) => byte & (0xff00 >> Math.min(8, Math.max(0, bits - 8 * index))));
  return `${ipaddr.fromByteArray(bytes)}/${bits}`;
}

/** The IPv4 client behind a NAT64 or SIIT translator, or a Teredo tunnel. Any other address is returned as it is. */
function untranslated(address: Address): Address {
  if (address instanceof ipaddr.IPv4) return address;
  const [first, second] = address.parts;
  const lastBytes = () => address.toByteArray().slice(12);
  if (first === 0x2001 && second === 0) return new ipaddr.IPv4(lastBytes().map((byte) => byte ^ 0xff));
  const isTranslated = TRANSLATOR_PREFIXES.some((prefix) => address.match(prefix));
  return isTranslated ? new ipaddr.IPv4(lastBytes()) : address;
}

function grouped(address: Address, ipv6Bits: number): string {
  const client = untranslated(address);
  if (client.kind() === "ipv4") return client.toString();
  return client.match(LOCAL_TRANSLATORS) ? client.toString() : leadingBits(client, ipv6Bits);
}

/** One device, which can pick any address in its /64. */
export const deviceRange = (address: Address): string => grouped(address, 64);

/** One subscriber, who is commonly given a /56. */
export const subscriberRange = (address: Address): string => grouped(address, 56);

/** The smallest block that is routed by itself. */
export function routedPrefix(address: Address): string {
  const client = untranslated(address);
  return leadingBits(client, client.kind() === "ipv4" ? 24 : 48);
}

/** Reads an address, or a range such as `192.0.2.0/24`. */
export function parseRange(text: string): [Address, number] | undefined {
  if (!RANGE_START.test(text)) return undefined;
  const range = bare(text);
  const [start = "", bits] = range.split("/");
  const address = parseAddress(start);
  if (!address) return undefined;
  const width = address.kind() === "ipv4" ? 32 : 128;
  if (bits === undefined) return [address, width];
  if (!ipaddr.isValidCIDR(range)) return undefined;
  const mappedBits = width === 32 && start.includes(":") ? 96 : 0;
  return Number(bits) >= mappedBits ? [address, Number(bits) - mappedBits] : undefined;
}

/** What is wrong with a text that was meant as an address or range, if anything. */
export function rangeFault(text: string): string | undefined {
  const [start = "", bits] = bare(text).split("/");
  if (!ADDRESS_SHAPE.test(start)) return undefined;
  if (/(^|\.)0\d+(\.|$)/.test(start)) return "has a leading zero, which some read as octal: remove it";
  const isBroken = bits !== undefined && /^\d*$/.test(bits) && parseAddress(start) && !parseRange(text);
  return isBroken ? "has a prefix length that its address cannot have" : undefined;
}

/** Address ranges, searched in one step for each prefix length in use. */
export class RangeSet {
  readonly #ranges = new Set<string>();
  readonly #lengths = { ipv4: new Set<number>(), ipv6: new Set<number>() };

  /** Texts that are not addresses or ranges are ignored. */
  constructor(texts: Iterable<string>) {
    for (const text of texts) {
      const range = parseRange(text);
      if (!range) continue;
      this.#ranges.add(leadingBits(...range));
      this.#lengths[range[0].kind()].add(range[1]);
    }
  }

  /** A translated address is also in the ranges that its IPv4 client is in. */
  has(address: Address | undefined): boolean {
    if (!address || this.#ranges.size === 0) return false;
    return this.#covers(address) || (address.kind() === "ipv6" && this.#covers(untranslated(address)));
  }

  #covers(address: Address): boolean {
    for (const bits of this.#lengths[address.kind()]) {
      if (this.#ranges.has(leadingBits(address, bits))) return true;
    }
    return false;
  }
}
