/** A CORS preflight is the browser's request and not the caller's, so it is never charged. */
export const isPreflight = ({ method, headers }: Request): boolean =>
  method === "OPTIONS" && headers.has("origin") && headers.has("access-control-request-method");
