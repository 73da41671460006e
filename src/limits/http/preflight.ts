/** A CORS preflight is the browser's request and not the caller's, so it is never charged. */
export const isPreflight = ({
  method,
  headers,
}: {
  method: string;
  headers: { has(name: string): boolean };
}): boolean => method === "OPTIONS" && headers.has("origin") && headers.has("access-control-request-method");
