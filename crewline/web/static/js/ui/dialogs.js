import { h } from "../lib/dom.js";
import { button, iconButton } from "./controls.js";
import { form } from "./forms.js";

/** @param {string} title @param {Child} content @param {string} style */
export function openDialog(title, content, style = "") {
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: style, tabindex: -1, "aria-label": title, onclose: () => dialog.remove() },
    h(
      "div",
      "dialog-head",
      h("h2", {}, title),
      iconButton("close", "Close", () => dialog.close()),
    ),
    h("div", "dialog-body", content),
  );
  document.body.append(dialog);
  dialog.showModal();
  /** @type {HTMLElement} */ (dialog.querySelector("input:not([type=hidden]), textarea") ?? dialog).focus();
  return dialog;
}

/**
 * Closes once `submit` has succeeded.
 * @param {string} title @param {Child} fields @param {string} action
 * @param {(values: Fields, changes: Partial<Fields>) => unknown} submit @param {boolean} danger
 */
export function formDialog(title, fields, action, submit, danger = false) {
  /** @param {Fields} values @param {Partial<Fields>} changes */
  async function finish(values, changes) {
    await submit(values, changes);
    dialog.close();
  }
  const beside = button("Cancel", () => dialog.close());
  /** @type {HTMLDialogElement} */
  const dialog = openDialog(title, form(fields, action, finish, { beside, danger }));
  return dialog;
}

/**
 * Saves only the fields that she has changed, so that what others changed meanwhile stays.
 * @param {string} title @param {Child} fields @param {(changes: Partial<Fields>) => unknown} save
 */
export const editDialog = (title, fields, save) =>
  formDialog(title, fields, "Save", (_, changes) => Object.keys(changes).length && save(changes));

/** @param {string} title @param {string} consequence @param {string} action @param {() => unknown} submit */
export const confirmDialog = (title, consequence, action, submit) =>
  formDialog(title, h("p", {}, consequence), action, submit, true);
