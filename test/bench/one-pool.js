import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** Returns a generator of keys that start with `prefix` and all belong to the first of `pools` pools. */
export async function keysOfOnePool(prefix, pools = 8) {
  const entryPoints = [fileURLToPath(new URL("../../src/pools/ids.ts", import.meta.url))];
  const [{ text }] = (await build({ entryPoints, bundle: true, format: "esm", write: false })).outputFiles;
  const { idOf, poolOf } = await import(`data:text/javascript,${encodeURIComponent(text)}`);
  return (function* () {
    for (let number = 0; ; number++) {
      const key = `${prefix}-${number}`;
      if (poolOf(idOf(key), pools).index === 0) yield key;
    }
  })();
}
