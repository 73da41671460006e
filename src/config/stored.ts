// A stored document may come from a later release. Its unknown members are ignored when it is read, and kept when it is edited.
import type * as z from "zod";
import { isObject, valueAt } from "./merge-patch.ts";
import { type ConfigDocument, configDocument } from "./schema.ts";

const isUnknownMember = ({ code }: z.core.$ZodIssue): boolean => code === "unrecognized_keys";

function deleteUnknownMembers(value: unknown, issues: z.core.$ZodIssue[]): void {
  for (const issue of issues) {
    const parent = valueAt(value, issue.path);
    if (issue.code === "unrecognized_keys" && isObject(parent)) {
      for (const name of issue.keys) delete parent[name];
    } else if (issue.code === "invalid_union") {
      deleteUnknownMembers(parent, issue.errors.find((form) => form.every(isUnknownMember)) ?? []);
    }
  }
}

/** Parses a stored document, without the members that this release does not know. */
export function parseStored(json: string): ConfigDocument {
  const stored: unknown = JSON.parse(json);
  const { data, error } = configDocument.safeParse(stored);
  if (data) return data;
  deleteUnknownMembers(stored, error.issues);
  return configDocument.parse(stored);
}

/** An edit replaces an array whole, so an item is recognised by its host or name, or else by being unchanged. */
const identityOf = (item: unknown): string => JSON.stringify(isObject(item) ? (item.host ?? item.name ?? item) : item);

/** Copies into `edited` the members that `stored` has and `parsed` lacks, wherever their parent is still there. */
export function withUnknownMembers(stored: unknown, parsed: unknown, edited: unknown): unknown {
  if (Array.isArray(stored) && Array.isArray(parsed) && Array.isArray(edited)) {
    const indexes = new Map(parsed.map((item, index) => [identityOf(item), index]));
    return edited.map((item) => {
      const index = indexes.get(identityOf(item));
      return index === undefined ? item : withUnknownMembers(stored[index], parsed[index], item);
    });
  }
  if (!isObject(stored) || !isObject(parsed) || !isObject(edited)) return edited;
  return Object.fromEntries([
    ...Object.entries(edited).map(([name, value]) => [name, withUnknownMembers(stored[name], parsed[name], value)]),
    ...Object.entries(stored).filter(([name]) => !Object.hasOwn(parsed, name)),
  ]);
}
