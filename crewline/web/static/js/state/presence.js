import { Cell } from "../lib/cell.js";

const IDLE_AFTER = 5 * 60_000;
// In sessionStorage, since the page may reload itself while she is away, as after an upgrade.
const IDLE = "crewline:idle";

/** Whether she is at the page: it is showing, and she has touched it lately. A page left open reads nothing. */
export const present = new Cell(false);
let idleTimer = 0;

function noteAbsence() {
  // A hidden page shows again only when she returns to it.
  if (!document.hidden) sessionStorage.setItem(IDLE, "true");
  present.set(false);
}

function noteActivity() {
  if (document.hidden) return present.set(false);
  clearTimeout(idleTimer);
  idleTimer = setTimeout(noteAbsence, IDLE_AFTER);
  if (present.value) return;
  sessionStorage.removeItem(IDLE);
  present.set(true);
}

// Not "focusin", which the page causes too. A screen reader sends "click".
for (const type of ["pointermove", "pointerdown", "click", "keydown", "wheel", "visibilitychange"])
  document.addEventListener(type, noteActivity, { capture: true, passive: true });
addEventListener("focus", noteActivity);
if (!sessionStorage.getItem(IDLE)) noteActivity();
