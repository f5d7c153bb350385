/** @import { IconName } from "./icons.js" */
import { classes, topDialog, h } from "../lib/dom.js";
import { icon } from "./icons.js";
import { showError, toast } from "./toast.js";

/**
 * A button that ignores presses while its action runs, and reports a failure.
 * @param {Child} label @param {() => unknown} action @param {string} style
 * @param {Record<string, unknown>} attributes
 */
export function button(label, action, style = "button", attributes = {}) {
  const element = h("button", { type: "button", class: style, ...attributes }, label);
  element.onclick = async () => {
    if (element.hasAttribute("data-busy")) return;
    element.toggleAttribute("data-busy", true);
    try {
      await action();
    } catch (error) {
      showError(error);
    }
    element.toggleAttribute("data-busy", false);
  };
  return element;
}

/** @param {IconName} name @param {string} label @param {() => unknown} action */
export const iconButton = (name, label, action) =>
  button(icon(name), action, "icon-button", { "aria-label": label, title: label });

/** @param {string} label @param {boolean} on @param {(on: boolean) => unknown} set */
export const toggle = (label, on, set) =>
  button(null, () => set(!on), "switch", {
    role: "switch",
    "aria-checked": String(on),
    "aria-label": label,
    title: label,
  });

/** @param {Child} text @param {string} tone A state's name, in any case. */
export const pill = (text, tone = "") => h("span", classes("pill", tone.toLowerCase()), text);

/** The server stops counting unread messages at 100. @param {number} count */
export const countText = (count) => (count > 99 ? "99+" : String(count));

/** @param {number} count */
export const badge = (count, style = "") => count > 0 && h("span", classes("badge", style), countText(count));

/** @param {IconName} name @param {string} title @param {string} advice @param {Child[]} actions */
export const emptyState = (name, title, advice, ...actions) =>
  h(
    "div",
    "empty",
    h("div", "empty-mark", icon(name)),
    h("h2", {}, title),
    h("p", {}, advice),
    h("div", "buttons", actions),
  );

/** @param {string} text */
export async function copy(text) {
  if (isSecureContext) await navigator.clipboard.writeText(text);
  else copyBySelection(text);
  toast("Copied");
}

/** Plain HTTP has no `navigator.clipboard`. @param {string} text */
function copyBySelection(text) {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  const holder = h("textarea", "unseen", text);
  (topDialog() ?? document.body).append(holder);
  holder.select();
  const copied = document.execCommand("copy");
  holder.remove();
  focused?.focus();
  if (!copied) throw new Error("The browser would not copy it. Select the text, and copy it yourself.");
}

/** @param {string} label @param {string} text */
export const copyable = (label, text) =>
  h(
    "div",
    "copyable",
    h("pre", {}, text),
    iconButton("copy", `Copy ${label}`, () => copy(text)),
  );
