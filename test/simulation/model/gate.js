import { claim, claimWithin } from "./claims.js";

/** A wrong password stays charged, and every other login is refunded once. A fault can lose a refund, and never add one. */
export function checkGate({ logins, limits }, used) {
  const reached = logins.filter(({ status }) => [200, 401].includes(status));
  claim(reached.length <= limits.address, `Rule 2: the gate let ${reached.length} of ${limits.address} through`);
  for (const [user, charged] of Object.entries(used)) {
    const own = logins.filter((login) => login.user === user);
    // When the origin's answer is lost, the gate refunds as if it had never been reached.
    const kept = own.filter(({ status }) => status === 401).length;
    const doubtful = own.filter(({ status, disturbed }) => status !== 401 && disturbed).length;
    claimWithin(charged, kept, kept + doubtful, `Rules 1 and 5: what the gate has charged ${user}`);
  }
}
