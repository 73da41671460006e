import fs from "node:fs";
import path from "node:path";

// Debian puts servers in /usr/sbin, which is on the PATH of root alone.
const FOLDERS = [...(process.env.PATH ?? "").split(path.delimiter), "/usr/sbin"];

/**
 * The path of a program that goes by one of `names`. If there is none, it returns undefined, for the caller to skip its
 * tests. CI sets REQUIRE_PROGRAMS=1, which makes that a failure.
 */
export function findProgram(...names) {
  const found = FOLDERS.flatMap((folder) => names.map((name) => path.join(folder, name))).find(fs.existsSync);
  if (found) return found;
  const advice = `${names[0]} was not found on the PATH.`;
  if (process.env.REQUIRE_PROGRAMS === "1") throw new Error(advice);
  process.stderr.write(`${advice} Its tests are skipped.\n`);
}
