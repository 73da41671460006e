// Requests for any route, made from its contract alone.
import fc from "fast-check";
import * as z from "zod";
import { hostileValue, inUrl, nearly, plausible, toJson } from "./inputs.js";

const HEADERS = [
  ...["authorization", "cf-connecting-ip", "user-agent", "origin", "if-match", "if-none-match", "accept"],
  ...["x-forwarded-host", "x-forwarded-uri", "x-forwarded-for", "x-forwarded-method", "tallygate-actor"],
];
const headerValue = fc.oneof(
  fc.constantFrom("", "*", "null", "Bearer", 'W/"', "::", "1.2.3", "fe80::1%eth0", "::ffff:1.2.3.4", "x".repeat(8000)),
  fc.string(),
);
const headers = fc.oneof(
  { weight: 4, arbitrary: fc.constant({}) },
  fc.dictionary(fc.constantFrom(...HEADERS), headerValue, { maxKeys: 2 }),
);

/** For a route that reads its body itself, which so far means lines of the view log. */
const logLine = z.object({
  ...{ id: z.string(), video: z.string(), viewer: z.string(), at: z.string() },
  ...z.object({ ip: z.string(), network: z.int(), device: z.string(), accountCreatedAt: z.string() }).partial().shape,
});

function bodies({ method, body, documentedBody, consumes }, known) {
  if (method === "GET") return fc.constant(undefined);
  const schema = documentedBody ?? body;
  const whole = consumes
    ? fc.array(nearly(plausible(logLine)), { maxLength: 3 }).map((lines) => lines.map(toJson).join("\n"))
    : nearly(schema ? plausible(schema, known) : fc.constant(undefined)).map(toJson);
  const cut = fc.tuple(whole, fc.nat(60)).map(([text, length]) => text?.slice(0, length));
  return fc.oneof({ weight: 10, arbitrary: whole }, hostileValue.map(toJson), cut, fc.string({ unit: "binary" }));
}

const fields = (schema, known) => (schema ? nearly(plausible(schema, known)) : fc.constant({}));

function urlOf(path, params, query) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value].flat().map((each) => `${inUrl(name)}=${inUrl(each)}`),
  );
  return `${path.replace(/:(\w+)/g, (_, name) => inUrl(params[name] ?? "a"))}?${pairs.join("&")}`;
}

export const requestsFor = (contract, known) =>
  fc.record({
    url: fc
      .tuple(fields(contract.params, known), fields(contract.query, known))
      .map((parts) => urlOf(contract.path, ...parts)),
    body: bodies(contract, known),
    headers,
    keyed: contract.access === "optional" ? fc.boolean() : fc.constant(true),
  });
