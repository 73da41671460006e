/** A 32-bit hash of a text up to its first space: FNV-1a with a final mix. Each seed gives an unrelated one. */
export function hashKey(text: string, seed: number): number {
  let hash = Math.imul(seed + 1, 0x9e3779b1);
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code <= 32) break;
    hash = Math.imul(hash ^ code, 0x01000193);
  }
  return Math.imul(hash ^ (hash >>> 15), 0x85ebca6b) >>> 0;
}
