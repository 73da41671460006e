import type { ComponentChildren } from "preact";
import type { Config } from "../replies.ts";
import { canChange } from "../session.ts";
import { useStore } from "../store.ts";
import { Bind } from "../ui/binding.tsx";
import { Loaded, useLoad } from "../ui/load.tsx";
import { draft, edit, refreshDraft } from "./draft.ts";

/** Binds the fields inside to the draft of the configuration. `stored` is the version that is in force. */
export function Editing({ children }: { children(edited: Config, stored: Config): ComponentChildren }) {
  const loading = useLoad(refreshDraft);
  const current = useStore(draft);
  return (
    <Loaded from={loading}>
      {() =>
        current && (
          <fieldset class="stack" disabled={!canChange()}>
            <Bind value={current.edited} errors={current.errors} onChange={edit}>
              {children(current.edited, current.base)}
            </Bind>
          </fieldset>
        )
      }
    </Loaded>
  );
}
