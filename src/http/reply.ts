import type { Problem } from "../platform/input/problem.ts";

export type HeaderFields = Record<string, string>;

export function jsonReply(content: unknown, status = 200, headers?: HeaderFields): Response {
  return new Response(JSON.stringify(content), { status, headers: { "content-type": "application/json", ...headers } });
}

const HEADERS_BY_STATUS: Record<number, HeaderFields> = {
  401: { "www-authenticate": "Bearer" },
  503: { "retry-after": "1" },
};

export function problemReply({ status, code, message, fields }: Problem, headers?: HeaderFields): Response {
  const title = code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");
  return jsonReply({ type: `urn:tallygate:${code}`, title, status, code, detail: message, ...fields }, status, {
    "content-type": "application/problem+json",
    ...HEADERS_BY_STATUS[status],
    ...headers,
  });
}
