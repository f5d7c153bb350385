import { ApiError } from "../api/client.js";
import { h } from "../lib/dom.js";
import { inPlainWords } from "../lib/plain-words.js";
import { errorMessage } from "./toast.js";

/** For names that a phone must not capitalise or correct. */
export const VERBATIM = { autocapitalize: "none", autocorrect: "off", spellcheck: "false" };
export const NEW_PASSWORD = { type: "password", autocomplete: "new-password", minlength: 8 };
let fieldsMade = 0;

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function labelled(label, control, hint) {
  control.id = `field-${++fieldsMade}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div",
    "field",
    h("label", { for: control.id }, label),
    control,
    hint && h("small", { id: `${control.id}-hint` }, hint),
  );
}

/** @param {string} label @param {string} name @param {{hint?: string, [attribute: string]: unknown}} options Attributes, and a `hint`. */
export const field = (label, name, { hint, ...attributes } = {}) =>
  labelled(label, h("input", { name, autocomplete: "off", ...attributes }), hint);

/** A filter, as the address has it. @param {string} name @param {string} label @param {URLSearchParams} query */
export const searchField = (name, label, query) =>
  h("input", { ...VERBATIM, type: "search", name, "aria-label": label, placeholder: label, value: query.get(name) });

/** @param {Record<string, unknown>} attributes @param {string[][]} options Values with their labels. @param {string | null} [chosen] */
export const select = (attributes, options, chosen) =>
  h(
    "select",
    attributes,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/** @param {string} label @param {string} name @param {string[][]} options @param {string} [hint] @param {string} [chosen] */
export const choice = (label, name, options, hint, chosen) => labelled(label, select({ name }, options, chosen), hint);

/** @param {Child} label @param {string} name @param {boolean} checked */
export const checkbox = (label, name, checked = false) =>
  h("label", "checkbox", h("input", { type: "checkbox", name, checked }), label);

/** A select, or a hidden field if there is only one organization. @param {Organization[]} organizations */
export function organizationChoice(organizations) {
  if (organizations.length === 1)
    return h("input", { type: "hidden", name: "organizationId", value: organizations[0].id });
  return choice(
    "Organization",
    "organizationId",
    organizations.map(({ id, name }) => [id, name]),
  );
}

/** @param {HTMLFormElement} element @returns {Fields} The fields that are not empty. */
export const valuesOf = (element) =>
  Object.fromEntries(
    [...new FormData(element)].filter(([, value]) => value).map(([name, value]) => [name, String(value)]),
  );

/**
 * The fields that differ. One that was emptied or unticked is "".
 * @param {Fields} before @param {Fields} after @returns {Partial<Fields>}
 */
const changesBetween = (before, after) =>
  Object.fromEntries(
    Object.keys({ ...before, ...after })
      .filter((name) => before[name] !== after[name])
      .map((name) => [name, after[name] ?? ""]),
  );

/** By the name of each field. @param {HTMLFormElement} element */
const labelsOf = (element) =>
  new Map(
    [...element.querySelectorAll("label")].map(({ control, textContent }) => [
      control?.getAttribute("name") ?? "",
      textContent ?? "",
    ]),
  );

/**
 * A form that shows a refusal in place and keeps what was typed.
 * @param {Child} fields @param {string} action The label of its button.
 * @param {(values: Fields, changes: Partial<Fields>) => unknown} submit `changes` are those since it was drawn.
 * @param {{beside?: Child, danger?: boolean}} options
 */
export function form(fields, action, submit, { beside, danger } = {}) {
  const problem = h("p", { class: "problem", role: "alert" });
  const confirm = h("button", `button ${danger ? "danger" : "primary"}`, action);
  const element = h("form", "form", fields, problem, h("div", "buttons", beside, confirm));
  const drawn = valuesOf(element);
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (confirm.hasAttribute("data-busy")) return;
    confirm.toggleAttribute("data-busy", true);
    problem.textContent = "";
    try {
      const values = valuesOf(element);
      await submit(values, changesBetween(drawn, values));
    } catch (error) {
      problem.textContent =
        error instanceof ApiError ? inPlainWords(error.serverMessage, labelsOf(element)) : errorMessage(error);
    }
    confirm.toggleAttribute("data-busy", false);
  };
  return element;
}
