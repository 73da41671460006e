// The pieces that take input.
import type { Query } from "../api.ts";
import { go } from "../navigation.ts";
import { type Child, el, newId } from "./dom.ts";

export function field(label: string, control: HTMLInputElement | HTMLSelectElement): HTMLElement {
  control.id = newId();
  return el("div", { className: "field" }, el("label", { htmlFor: control.id }, label), control);
}

export const input = (
  name: string,
  value: Query[string],
  more?: Partial<Omit<HTMLInputElement, "style">>,
): HTMLInputElement =>
  el("input", { name, value: value ?? "", autocomplete: "off", autocapitalize: "none", spellcheck: false, ...more });

/** `options` are labels by value. */
export const select = (
  name: string,
  chosen: Query[string],
  options: [value: string, label: string][],
): HTMLSelectElement =>
  el(
    "select",
    { name },
    ...options.map(([value, label]) => el("option", { value, selected: value === chosen }, label)),
  );

/** Runs `work` unless it is running already, and shows its failure in `alert`. */
function guarded(button: HTMLButtonElement, alert: HTMLElement, work: () => unknown) {
  return async (event: Event) => {
    event.preventDefault();
    // Unlike `disabled`, this leaves the keyboard's focus where it is.
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    alert.textContent = "";
    try {
      await work();
    } catch (error) {
      alert.textContent = (error as Error).message;
    }
    button.ariaDisabled = null;
  };
}

export function form(
  verb: string,
  fields: Child[],
  submit: (values: Query) => unknown,
  className = "inline",
): HTMLFormElement {
  const button = el("button", { className: className === "inline" ? "" : "primary" }, verb);
  const alert = el("p", { className: "alert", role: "alert" });
  const element = el("form", { className }, ...fields, el("div", { className: "submit" }, button, alert));
  element.onsubmit = guarded(button, alert, () => submit(Object.fromEntries(new FormData(element)) as Query));
  return element;
}

/** A form whose fields become the query of the page `name`. */
export const search = (verb: string, name: string, ...fields: Child[]): HTMLFormElement =>
  form(verb, fields, (values) => go(name, values));

/** A button that shows its own failure. `ariaLabel` tells it from the same button in other rows. */
export function action(
  label: string,
  work: () => unknown,
  properties?: { className?: string; ariaLabel?: string },
): HTMLElement {
  const button = el("button", { type: "button", ...properties }, label);
  const alert = el("p", { className: "alert", role: "alert" });
  button.onclick = guarded(button, alert, work);
  return el("div", { className: "action" }, button, alert);
}

export const actions = (...buttons: Child[]): HTMLElement => el("div", { className: "actions" }, ...buttons);

/** Asks before a step that cannot be undone. Enter and Escape both decline. */
export function confirmed(question: string, consequence: string, verb: string): Promise<boolean> {
  const buttons = actions(
    el("button", { autofocus: true }, "Cancel"),
    el("button", { value: "yes", className: "danger" }, verb),
  );
  const dialog = el(
    "dialog",
    { ariaLabel: question },
    el("form", { method: "dialog", className: "stack" }, el("h2", {}, question), el("p", {}, consequence), buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
