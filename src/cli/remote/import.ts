import { createHash } from "node:crypto";
import { command } from "../command.ts";
import { Failure } from "../failure.ts";
import { partsOf, readBytes } from "./parts.ts";
import { connect, Refusal, URL_OPTION, URL_USAGE } from "./service.ts";

interface Kind {
  method: string;
  path: string;
  /** Those that a CSV file must have. */
  columns: string[];
  /** The field of a reply that counts the rows, and what they are. */
  counted: "saved" | "imported" | "assigned";
  noun: string;
}

const KINDS = new Map<string, Kind>([
  ["catalogue", { method: "POST", path: "/admin/catalogue", columns: ["video"], counted: "saved", noun: "videos" }],
  ["log", { method: "POST", path: "/admin/log", columns: ["id", "video", "at"], counted: "imported", noun: "views" }],
  ["plans", { method: "PUT", path: "/admin/assignments", columns: ["policy"], counted: "assigned", noun: "plans" }],
]);

type Receipt = Record<Kind["counted"], number> & {
  days?: string[];
  ignored?: string[];
  warnings?: { code: string; detail: string }[];
};

/** All the parts of a file share one id, so that one call voids it. Sending the file again gives the same id. */
async function importIdOf(file: string, timeZone = ""): Promise<string> {
  const hash = createHash("sha256").update(`${timeZone}\n`);
  for await (const bytes of readBytes(file)) hash.update(bytes);
  return hash.digest("hex").slice(0, 24);
}

async function importFile(name: string, file: string, url?: string, timeZone?: string): Promise<void> {
  const kind = KINDS.get(name.toLowerCase().replace(/^catalog$/, "catalogue"));
  if (!kind) throw new Failure(`import takes ${[...KINDS.keys()].join(", ")}, not "${name}".`);
  const isLog = kind.counted === "imported";
  if (timeZone && !isLog) throw new Failure("Only a log has times, so only it takes --time-zone.");
  const service = connect(url);
  const id = isLog ? await importIdOf(file, timeZone) : "";
  const path = isLog ? `${kind.path}?${new URLSearchParams({ id, ...(timeZone && { timeZone }) })}` : kind.path;
  const undo = isLog ? ` DELETE /admin/imports/${id} takes them back.` : "";

  let total = 0;
  const days = new Set<string>();
  const notes = new Map<string, string>();
  try {
    for await (const part of partsOf(file, kind.columns)) {
      if (part.type.endsWith("ndjson") && !isLog) throw new Failure(`${file} must be CSV or a JSON array.`);
      const reply = await service.call(kind.method, path, part).catch((error: unknown) => {
        if (!(error instanceof Refusal)) throw error;
        const detail = part.locate(error.message, error.line).replace(" Nothing was stored.", "");
        throw new Failure(`${file}: ${detail.replaceAll("?timeZone=", "--time-zone ")}`);
      });
      const receipt = (await reply.json()) as Receipt;
      total += receipt[kind.counted];
      for (const day of receipt.days ?? []) days.add(day);
      if (receipt.ignored?.length) notes.set("ignored", `These columns were left out: ${receipt.ignored.join(", ")}.`);
      for (const { code, detail } of receipt.warnings ?? []) notes.set(code, `Warning: ${detail}`);
      console.error(`${total} ${kind.noun} so far`);
    }
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const again = isLog
      ? "The same file can be sent again. Before you send a mended one, void this import."
      : "Send it again once it is mended.";
    throw new Failure(
      `${error.message} ${total === 0 ? "Nothing was stored." : `The first ${total} ${kind.noun} are stored.${undo} ${again}`}`,
    );
  }
  const sorted = [...days].sort();
  console.log(
    `Imported ${total} ${kind.noun}${days.size > 0 ? `, from ${sorted[0]} to ${sorted.at(-1)}` : ""}.${undo}`,
  );
  for (const note of notes.values()) console.log(note);
}

export const importCommand = command({
  name: "import",
  usage: `catalogue|log|plans FILE [--time-zone ZONE] ${URL_USAGE}`,
  summary: "Send a CSV or JSON file of any size, in parts. It is safe to run again",
  options: { ...URL_OPTION, "time-zone": { type: "string" } },
  operands: ["catalogue|log|plans", "FILE"],
  run: (flags, [kind = "", file = ""]) => importFile(kind, file, flags.url, flags["time-zone"]),
});
