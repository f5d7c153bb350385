import { topDialog, h } from "../lib/dom.js";

/** @param {unknown} error */
export const errorMessage = (error) => (error instanceof Error ? error.message : String(error));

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
