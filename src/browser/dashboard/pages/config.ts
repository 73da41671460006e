import type { ConfigDocument } from "../../../config/schema.ts";
import { ApiError, request } from "../api.ts";
import type { Page } from "../navigation.ts";
import { action, form } from "../ui/controls.ts";
import { el, fill } from "../ui/dom.ts";
import { type Editor, editorOf, jsonEditor, showErrors } from "../ui/editor.ts";
import { live } from "../ui/live.ts";
import { card, note } from "../ui/parts.ts";

const SECTIONS: Record<keyof ConfigDocument, [title: string, about: string]> = {
  policies: ["Policies", 'Named sets of limits. Add one as JSON: "api": {"limits": [{"limit": 10, "window": "1s"}]}'],
  sites: ["Sites", 'Hosts to gate, such as [{"host": "shop.example", "rules": [{"path": "/api/*"}]}]'],
  views: ["Views", "Who may play, when a video splits, and what opens a hold."],
  payouts: ["Payouts", "The rate is in millionths of the currency. Nothing is paid until it is set."],
  counters: ["Counters", 'Hot counters to stripe, such as {"home-page": {"stripes": 16}}'],
  rateLimitHeaders: ["Rate limit headers", 'Any of "draft-10" or "draft-12", and "x-ratelimit".'],
  storage: ["Storage", "How totals and views travel to D1 and R2."],
};

/** Settings with no default are missing from the document, and still deserve a field. */
const UNSET_PAYOUTS = { microsPerView: undefined, from: undefined, logRetention: undefined };

interface Stored {
  config: ConfigDocument;
  etag: string;
}

const stored = async (response: Response): Promise<Stored> => ({
  config: await response.json(),
  etag: response.headers.get("etag") ?? "",
});

/** One top-level part, which can be switched to JSON to add or remove entries. */
function section(name: string, value: unknown): Editor {
  const [title, about] = SECTIONS[name as keyof ConfigDocument] ?? [name, ""];
  let editor = editorOf(name, value);
  const body = el("div", {}, editor.element);
  const toJson = () => {
    editor = jsonEditor(name, editor.read());
    fill(body, editor.element);
    asJson.remove();
    body.querySelector("textarea")?.focus();
  };
  const asJson = action("Edit as JSON", toJson, { className: "quiet", ariaLabel: `Edit as JSON: ${title}` });
  return {
    element: card(
      el("span", { className: "titled" }, title),
      note(about),
      body,
      editor.fields()[0]?.path !== name && asJson,
    ),
    read: () => editor.read(),
    fields: () => editor.fields(),
  };
}

function configForm({ config, etag }: Stored, onSaved: (saved: Stored) => void): HTMLElement {
  const parts: Record<string, unknown> = { ...SECTIONS, ...config, payouts: { ...UNSET_PAYOUTS, ...config.payouts } };
  const sections = Object.entries(parts).map(([name, value]) => [name, section(name, value)] as const);

  async function save(): Promise<void> {
    const fields = sections.flatMap(([, editor]) => editor.fields());
    showErrors(fields, []);
    try {
      const body = Object.fromEntries(sections.map(([name, editor]) => [name, editor.read()]));
      onSaved(await stored(await request("PUT", "/admin/config", { body, headers: { "if-match": etag } })));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 412)
        throw new Error(
          "Not saved: someone else has changed the configuration. Reload the page, and redo your change.",
        );
      throw showErrors(fields, error.errors) ? new Error("Not saved. Mend the marked fields.") : error;
    }
  }

  return form(
    "Save",
    sections.map(([, { element }]) => element),
    save,
    "stack config",
  );
}

export function configPage(): Page {
  const holder = el("div");
  function onSaved(saved: Stored): void {
    const next = configForm(saved, onSaved);
    const status = el("p", { className: "saved", role: "status" }, "Saved. It holds everywhere within 10 seconds.");
    fill(holder, next);
    next.querySelector(".submit")?.append(status);
    next.querySelector<HTMLElement>(".submit button")?.focus({ preventScroll: true });
    for (const event of ["input", "submit"]) next.addEventListener(event, () => status.remove());
  }
  const draw = (first: Stored) => {
    fill(holder, configForm(first, onSaved));
    return [holder];
  };
  return {
    title: "Configuration",
    about: "An empty field takes its default. Nothing is saved unless all of it is valid.",
    content: [live(() => request("GET", "/admin/config").then(stored), draw).element],
  };
}
