import { createHash } from "node:crypto";
import { callService } from "./network.js";
import { bytesOf, Response } from "./web.js";

export function openR2(world) {
  const stored = new Map();
  const send = (work) => callService(world, "R2", work);
  const headOf = (key) => ({ key, size: stored.get(key).bytes.length, ...stored.get(key).details });

  function store(key, bytes, customMetadata) {
    const etag = createHash("md5").update(bytes).digest("hex");
    stored.set(key, { bytes, details: { customMetadata, etag, uploaded: new Date(world.loop.nowMs) } });
  }

  function list({ prefix = "", limit = 1000, cursor, startAfter = "", delimiter }) {
    const folded = (key) => {
      const end = delimiter ? key.indexOf(delimiter, prefix.length) : -1;
      return end < 0 ? key : key.slice(0, end + 1);
    };
    const keys = [...stored.keys()].filter((key) => key.startsWith(prefix) && key > startAfter);
    const names = [...new Set(keys.map(folded))].filter((name) => name > (cursor ?? "")).sort();
    const page = names.slice(0, names.length > 1 && world.strikes("short R2 list", 5) ? 1 : limit);
    const truncated = page.length < names.length;
    return {
      objects: page.filter((name) => stored.has(name)).map(headOf),
      delimitedPrefixes: page.filter((name) => !stored.has(name)),
      truncated,
      cursor: truncated ? page.at(-1) : undefined,
    };
  }

  function get(key, { range: { offset = 0, length = Number.POSITIVE_INFINITY } = {} }) {
    if (!stored.has(key)) return null;
    return Object.assign(new Response(stored.get(key).bytes.subarray(offset, offset + length)), headOf(key));
  }

  const binding = {
    async put(key, content, { customMetadata = {}, onlyIf } = {}) {
      const bytes = await bytesOf(content);
      return send(() => {
        if (onlyIf?.etagDoesNotMatch === "*" && stored.has(key)) return null;
        if (onlyIf?.etagMatches && onlyIf.etagMatches !== stored.get(key)?.details.etag) return null;
        store(key, bytes, customMetadata);
        return headOf(key);
      });
    },
    get: (key, options = {}) => send(() => get(key, options)),
    head: (key) => send(() => (stored.has(key) ? headOf(key) : null)),
    list: (options = {}) => send(() => list(options)),
    delete: (keys) =>
      send(() => {
        for (const key of [keys].flat()) stored.delete(key);
      }),
  };
  return { binding, stored, store };
}
