// What was typed to find a caller. It stays in memory, and only the stored key goes in the dashboard's address.
import { lookUp } from "../../api.ts";
import type { CallerDetail, Subject } from "../../replies.ts";

const subjects = new Map<string, Subject>();

export const rememberSubject = (key: string, subject: Subject): void => void subjects.set(key, subject);

/** A caller that was searched for is named in full, so that lists of addresses and ranges can be matched. */
export const subjectOf = (key: string): Subject => subjects.get(key) ?? { key };

export const inspectCaller = (key: string, policy?: string) =>
  lookUp<CallerDetail>("/admin/callers/inspect", { ...subjectOf(key), policy });

/** Such a key belongs to one visitor under one rule of a gated site. */
export const isGateKey = (key = ""): boolean => key.startsWith("gate:");

/** A stored key in words, if it is a pseudonym. */
export function describeKey(key: string): { title: string; detail?: string } {
  const subject = subjects.get(key);
  // A credential is never shown, even to the person who typed it.
  const typed = subject?.secret ? undefined : (subject?.identity ?? subject?.key);
  const address = typed && /^(\d+\.){3}\d+$|^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(typed) ? typed : undefined;
  const [, rule, gateHash] = /^gate:(.*):([\da-f]{32})$/s.exec(key) ?? [];
  if (gateHash) return { title: address ?? `Visitor ${gateHash.slice(0, 6)}`, detail: rule };
  const [, hash] = /^hidden:([\da-f]{32})$/.exec(key) ?? [];
  return hash ? { title: address ?? `Caller ${hash.slice(0, 6)}`, detail: "an address or credential" } : { title: key };
}
