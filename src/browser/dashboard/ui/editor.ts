// Edits a JSON value as a form, and puts each of the server's errors at the field that it names.
import type { FieldError } from "../../../platform/input/validate.ts";
import { ApiError } from "../api.ts";
import { el, newId } from "./dom.ts";

/** A part whose JSON is longer than this is easier to edit as text than as hundreds of fields. */
const MAX_FORM_CHARACTERS = 6000;
const MAX_ROWS = 24;

interface Field {
  /** Dotted, as in the server's errors. */
  path: string;
  control: HTMLInputElement | HTMLTextAreaElement;
  alert: HTMLElement;
}

export interface Editor {
  element: HTMLElement;
  /** The value as edited, or `undefined` if it was left empty. JSON that does not parse throws, as a 400 at its field. */
  read(): unknown;
  fields(): Field[];
}

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

function single(path: string, label: string, control: Field["control"], read: () => unknown): Editor {
  const alert = el("p", { className: "field-error", id: newId() });
  Object.assign(control, { id: newId(), name: path, spellcheck: false, autocapitalize: "none", autocomplete: "off" });
  control.setAttribute("aria-describedby", alert.id);
  const element = el("div", { className: "field" }, el("label", { htmlFor: control.id }, label), control, alert);
  return { element, read, fields: () => [{ path, control, alert }] };
}

export function jsonEditor(path: string, value: unknown, label = path): Editor {
  const isFlat = Array.isArray(value) && !value.some(isObject);
  const text = JSON.stringify(value, null, isFlat ? 0 : 2) ?? "";
  const control = el("textarea", { value: text, rows: Math.min(MAX_ROWS, text.split("\n").length) });
  return single(path, label, control, () => {
    try {
      return control.value.trim() === "" ? undefined : JSON.parse(control.value.trim());
    } catch (error) {
      const message = `is not valid JSON. ${(error as SyntaxError).message}`;
      throw new ApiError(400, `${path}: ${message}`, [{ field: path, message }]);
    }
  });
}

function plainEditor(path: string, value: unknown, label: string): Editor {
  if (typeof value === "boolean") {
    const box = el("input", { type: "checkbox", checked: value });
    return single(path, label, box, () => box.checked);
  }
  const control = el("input", { value: String(value ?? "") });
  const shown = control.value;
  return single(path, label, control, () => {
    if (control.value === shown) return value;
    const text = control.value.trim();
    // What is not a number is sent as typed, so that the server says what is wrong with it.
    return text === "" ? undefined : typeof value !== "string" && /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text;
  });
}

/** Objects and lists of objects become groups of fields. Other lists, and empty objects, are edited as JSON. */
export function editorOf(path: string, value: unknown, label?: string): Editor {
  if (!isObject(value)) return plainEditor(path, value, label ?? path);
  const isList = Array.isArray(value);
  const isGroup = isList ? value.some(isObject) : Object.keys(value).length > 0;
  if (!isGroup || JSON.stringify(value).length > MAX_FORM_CHARACTERS) return jsonEditor(path, value, label);

  const parts = Object.entries(value).map(
    ([name, part]) => [name, editorOf(`${path}.${name}`, part, isList ? `#${Number(name) + 1}` : name)] as const,
  );
  return {
    element: el("fieldset", {}, label && el("legend", {}, label), ...parts.map(([, { element }]) => element)),
    read() {
      const entries = parts.map(([name, part]) => [name, part.read()] as const);
      return isList ? entries.map(([, part]) => part) : Object.fromEntries(entries);
    },
    fields: () => parts.flatMap(([, part]) => part.fields()),
  };
}

/** The field with that path, the JSON field that holds it, or else the first field of the nearest group. */
function nearest(fields: Field[], path: string): Field | undefined {
  const isWithin = (inner: string, outer: string) => `${inner}.`.startsWith(`${outer}.`);
  const found =
    fields.find((field) => isWithin(path, field.path)) ?? fields.find((field) => isWithin(field.path, path));
  return found ?? (path.includes(".") ? nearest(fields, path.slice(0, path.lastIndexOf("."))) : undefined);
}

/** Replaces the errors shown, and focuses the first. Returns whether there were some, and each found a field. */
export function showErrors(fields: Field[], errors: FieldError[]): boolean {
  const places = errors.map(({ field }) => nearest(fields, field));
  for (const field of fields) {
    const own = errors.filter((_, index) => places[index] === field);
    field.alert.textContent = own
      .map(({ field: path, message }) => (path === field.path ? message : `${path}: ${message}`))
      .join("\n");
    field.control.ariaInvalid = own.length > 0 ? "true" : null;
  }
  const first = fields.find(({ control }) => control.ariaInvalid);
  first?.control.focus({ preventScroll: true });
  first?.alert.scrollIntoView({ block: "center" });
  return places.length > 0 && places.every(Boolean);
}
