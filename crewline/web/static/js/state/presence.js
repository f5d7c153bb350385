import { Cell } from "../lib/cell.js";

const IDLE_AFTER = 5 * 60_000;

/** Whether she is at the page: it is showing, and she has touched it lately. A page left open reads nothing. */
export const present = new Cell(!document.hidden);
let idleTimer = 0;

function noteActivity() {
  clearTimeout(idleTimer);
  idleTimer = setTimeout(() => present.set(false), IDLE_AFTER);
  if (present.value === document.hidden) present.set(!document.hidden);
}

for (const type of ["pointermove", "pointerdown", "keydown", "wheel", "focusin", "visibilitychange"])
  document.addEventListener(type, noteActivity, { capture: true, passive: true });
addEventListener("focus", noteActivity);
noteActivity();
