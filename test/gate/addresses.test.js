import { expect, test } from "vitest";
import {
  holdsAddress,
  parseAddress,
  parseEndpoint,
  RangeSet,
  routedPrefix,
  subscriberRange,
} from "../../src/platform/input/address.ts";

test.each([
  ["192.0.2.9:50001", "192.0.2.9"],
  [" 192.0.2.9 ", "192.0.2.9"],
  ["::ffff:192.0.2.9:50001", "192.0.2.9"],
  ["[2001:db8::1]:443", "2001:db8::1"],
  ["[2001:db8::1]", "2001:db8::1"],
  ["2001:db8::1:443", "2001:db8::1:443"],
  ["fe80::1%eth0", "fe80::1"],
  ["12345", undefined],
  ["1.2.3:80", undefined],
  ["cafe:7", undefined],
])("the endpoint %j has the address %s", (text, address) => {
  expect(parseEndpoint(text)?.toString()).toBe(address);
});

test("a key holds an address with a port, in a list or as a range, and a look-alike does not", () => {
  const addresses = ["192.0.2.9:50001", "2001:db8::1:50001", "192.0.2.9, 10.0.0.1", "2001:db8::/56", "[::1]:80"];
  const others = ["user-7", "1.2.3", "12:30", "12:30:45", "ab:cd:ef:01:23:45", "v1.2.3.4"];
  expect([...addresses, ...others].filter(holdsAddress)).toEqual(addresses);
});

test.each([
  ["64:ff9b::192.0.2.1", "192.0.2.1"],
  ["64:ff9b::c000:202", "192.0.2.2"],
  ["::ffff:0:c000:203", "192.0.2.3"],
  ["2001:0:4136:e378:8000:63bf:3fff:fdd2", "192.0.2.45"],
  ["64:ff9b:1::c000:204", "64:ff9b:1::c000:204"],
  ["2001:db8:0:1ff::2", "2001:db8:0:100::/56"],
])("the subscriber at %s is %s", (text, subscriber) => {
  expect(subscriberRange(parseAddress(text))).toBe(subscriber);
});

test("a translated client is in its IPv4 ranges, and the translator's range holds no other IPv4 client", () => {
  const translated = parseAddress("64:ff9b::192.0.2.1");
  expect([routedPrefix(translated), new RangeSet(["192.0.2.0/24"]).has(translated)]).toEqual(["192.0.2.0/24", true]);
  const translator = new RangeSet(["64:ff9b::/96"]);
  expect([translator.has(translated), translator.has(parseAddress("192.0.2.1"))]).toEqual([true, false]);
});
