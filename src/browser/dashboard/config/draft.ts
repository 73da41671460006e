// The configuration as it is being edited. The draft belongs to the tab, so it survives moving between pages.
import { ApiError, changesMade, request } from "../api.ts";
import { isSame, type Path, withValue } from "../json.ts";
import type { Config, FieldError } from "../replies.ts";
import { Store } from "../store.ts";
import { merge } from "./merge.ts";

/** Each try fails only because someone else saved in the moment between a read and a write. */
const SAVE_TRIES = 5;

interface Draft {
  /** The stored version that the edits were made on. */
  base: Config;
  edited: Config;
  /** Why the last save was refused. */
  errors: FieldError[];
}

export const draft = new Store<Draft | null>(null);

export const hasEdits = (): boolean => draft.value !== null && !isSame(draft.value.base, draft.value.edited);

addEventListener("beforeunload", (event) => hasEdits() && event.preventDefault());

export function edit(path: Path, value: unknown): void {
  if (!draft.value) return;
  const { base, edited, errors } = draft.value;
  const isMended = ({ field }: FieldError) => `${field}.`.startsWith(`${path.join(".")}.`);
  draft.set({ base, edited: withValue(edited, path, value), errors: errors.filter((error) => !isMended(error)) });
}

export const startDraft = (base: Config, edited = base): void => draft.set({ base, edited, errors: [] });

export async function readConfig(): Promise<{ config: Config; etag: string }> {
  const response = await request("GET", "/admin/config");
  return { config: await response.json(), etag: response.headers.get("etag") ?? "" };
}

export const loadConfig = async (): Promise<Config> => (await readConfig()).config;

/** Brings others' changes into the draft. If any conflicts with an edit, it is left for the save to ask about. */
export async function refreshDraft(): Promise<true> {
  const baseBefore = draft.value?.base;
  const latest = await loadConfig();
  if (!draft.value) startDraft(latest);
  else if (draft.value.base === baseBefore && !isSame(latest, baseBefore)) {
    let hasConflict = false;
    const merged = merge(draft.value.base, draft.value.edited, latest, () => {
      hasConflict = true;
    });
    if (!hasConflict) startDraft(latest, merged);
  }
  return true;
}

/**
 * Saves `change` of the stored configuration, and starts over if someone else saves first.
 * Resolves to what was saved, or to `undefined` if `change` gave that.
 */
export async function changeConfig(
  change: (latest: Config) => Config | undefined | Promise<Config | undefined>,
): Promise<Config | undefined> {
  for (let tries = 1; ; tries++) {
    const { config, etag } = await readConfig();
    const body = await change(config);
    if (!body) return undefined;
    try {
      const saved: Config = await (
        await request("PUT", "/admin/config", { body, headers: { "if-match": etag } })
      ).json();
      changesMade.set(changesMade.value + 1);
      return saved;
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 412) || tries === SAVE_TRIES) throw error;
    }
  }
}
