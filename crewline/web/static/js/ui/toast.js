import { h } from "../lib/dom.js";

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} text @param {"done" | "failed"} kind */
export function toast(text, kind = "done") {
  const element = h("div", `toast ${kind}`, text);
  // An open dialog would cover it.
  (document.querySelector("dialog[open]") ?? document.getElementById("toasts"))?.append(element);
  setTimeout(() => element.remove(), kind === "done" ? 2_500 : 7_000);
}

/** @param {unknown} error */
export const complain = (error) => toast(reasonOf(error), "failed");
