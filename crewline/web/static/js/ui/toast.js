import { ApiError } from "../api/client.js";
import { topDialog, h } from "../lib/dom.js";
import { inPlainWords } from "../lib/plain-words.js";

/** @param {unknown} error @param {Map<string, string>} [labels] Those of the form that was refused. */
export function errorMessage(error, labels) {
  if (error instanceof ApiError) return inPlainWords(error.message, labels);
  return error instanceof Error ? error.message : String(error);
}

/** @param {string} text @param {"done" | "failed"} kind */
export function toast(text, kind = "done") {
  const element = h("div", `toast ${kind}`, text);
  function place() {
    const dialog = topDialog();
    (dialog ?? document.getElementById("toasts"))?.append(element);
    dialog?.addEventListener("close", () => element.parentElement && place());
  }
  place();
  setTimeout(() => element.remove(), kind === "done" ? 2_500 : 7_000);
}

/** @param {unknown} error */
export const showError = (error) => toast(errorMessage(error), "failed");
