// Sends a file that a spreadsheet or another system saved.
import { send } from "../api.ts";
import { listed } from "../format.ts";
import { FileInput } from "./fields.tsx";
import { Note, type Parent } from "./parts.tsx";

export interface Upload {
  file?: File;
}

/** The file's field. `children` says which columns it has. */
export const UploadFields = ({ children }: Parent) => (
  <>
    <FileInput name="file" label="File" required accept=".csv,.tsv,.txt,.json,.jsonl,.ndjson" hint={children} />
    <Note>
      CSV or JSON, of up to 10,000 rows. If any row is wrong, nothing is saved. For a larger file, use{" "}
      <code>tallygate import</code>.
    </Note>
  </>
);

/** Resolves to a sentence about the outcome. Browsers disagree about a CSV file's type, so its name decides. */
export async function upload<Reply>(
  method: string,
  path: string,
  file: File | undefined,
  describe: (reply: Reply) => string,
): Promise<string> {
  const type = /\.(jsonl?|ndjson)$/i.test(file?.name ?? "") ? "application/json" : "text/csv";
  const reply = await send<Reply & { ignored?: string[]; warnings?: { detail: string }[] }>(
    method,
    path,
    file?.slice(0, file.size, type),
  );
  const { ignored = [], warnings = [] } = reply;
  const leftOut = ignored.length > 0 ? [`These columns were left out: ${listed(ignored)}.`] : [];
  return [describe(reply), ...leftOut, ...warnings.map(({ detail }) => detail)].join(" ");
}
