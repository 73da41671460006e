import ipaddr from "ipaddr.js";

export type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** Keeps ordinary keys away from the parser, which would read "12345" as an address. */
const ADDRESS_SHAPE = /^(\d{1,3}(\.\d{1,3}){3}|[\da-f]{0,4}:[\da-f]{0,4}:[\da-f:.]*)$/i;

/** Most keys fail this at their first character, and go no further. */
const RANGE_START = /^\s*\[?[\da-f]{0,4}[.:]/i;

/** Without the spaces that a list leaves around an address, or the brackets of a URL. */
const bare = (text: string): string => text.trim().replace(/^\[(.*)\]/, "$1");

/** Reads an address. An IPv4 address mapped into IPv6 comes back as IPv4. */
export function parseAddress(text: string | null | undefined): Address | undefined {
  return text && ADDRESS_SHAPE.test(text) && ipaddr.isValid(text) ? ipaddr.process(text) : undefined;
}

/** The address that Cloudflare saw. No header that a client can write is consulted. */
export const clientAddress = (headers: { get(name: string): string | null }): Address | undefined =>
  parseAddress(headers.get("cf-connecting-ip"));

function leadingBits(address: Address, bits: number): string {
  const bytes = address
    .toByteArray()
    .map((byte, index) => byte & (0xff00 >> Math.min(8, Math.max(0, bits - 8 * index))));
  return `${ipaddr.fromByteArray(bytes)}/${bits}`;
}

const grouped = (address: Address, ipv6Bits: number): string =>
  address.kind() === "ipv4" ? address.toString() : leadingBits(address, ipv6Bits);

/** One device, which can pick any address in its /64. */
export const deviceRange = (address: Address): string => grouped(address, 64);

/** One subscriber, who is commonly given a /56. */
export const subscriberRange = (address: Address): string => grouped(address, 56);

/** The smallest block that is routed by itself. */
export const routedPrefix = (address: Address): string => leadingBits(address, address.kind() === "ipv4" ? 24 : 48);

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

  /** Texts that are not addresses or ranges are passed over. */
  constructor(texts: Iterable<string>) {
    for (const text of texts) {
      const range = parseRange(text);
      if (!range) continue;
      this.#ranges.add(leadingBits(...range));
      this.#lengths[range[0].kind()].add(range[1]);
    }
  }

  has(address: Address | undefined): boolean {
    if (!address) return false;
    for (const bits of this.#lengths[address.kind()]) {
      if (this.#ranges.has(leadingBits(address, bits))) return true;
    }
    return false;
  }
}
