// The last defence against a tap that lands on another control than the user aimed at. Lists keep their
// controls still (steady-list.js); a button that moves or appears all the same ignores taps for a moment.

import { toast } from "./toast.js";

/** Buttons among what others can change, apart from those that only show more. */
const GUARDED =
  ":is(.scroller, .timeline-holder) button:not(.message-actions *, .file *, .document *, .code *, .attachment *, .show-all, .read-replies, .read-context, .opens-details), dialog .button.danger";
/** What she taps to see more or less of a row. */
export const FOLDS = ".show-all, .file summary, .file-lines button, .document-foot button";
/** What she taps in order to move things. */
const REARRANGING = `${FOLDS}, .tidy, .jump, .unfold, .queue-jump`;
/** Longer than it takes to aim, tap, and notice a change. */
const SETTLING = 1_500;
/** What changes this soon after the user's input is taken to be its effect. */
const EFFECT_OF_INPUT = 200;
const DOUBLE_TAP = 500;
const TOLERANCE = 4;

/** By `identityOf`, since a redraw replaces the element. @type {Map<string, {x: number, y: number, until: number}>} */
let places = new Map();
/** How far the app, rather than the user, has scrolled each scroller. @type {WeakMap<Element, number>} */
const scrolledByApp = new WeakMap();
/** Her last tap or typing. @type {{at: number, target: Element | null}} */
let input = { at: -Infinity, target: null };
let timer = 0;
let opening = 0;

/** @param {Event} event */
function noteInput({ target }) {
  input = { at: performance.now(), target: target instanceof Element ? target : null };
}

/** Whether her last input accounts for a move of this button. @param {Element} control @param {number} now */
function isExpected(control, now) {
  if (now - input.at > EFFECT_OF_INPUT) return false;
  if (input.target?.closest(REARRANGING)) return true;
  // Others may change things at the same moment, and an option cannot be taken back.
  return !control.matches(".option") && (input.target?.closest(".slot")?.contains(control) ?? true);
}

/** Whether the end of its row hides it, so that it is new to her once it shows. @param {Element} control @param {DOMRect} box */
const isCutOff = (control, box) => box.top >= (control.closest(".cut")?.getBoundingClientRect().bottom ?? Infinity);

/** Says that what is drawn until `drawn` settles was requested by the user. @param {Promise<void>} drawn */
export async function expectChangeUntil(drawn) {
  opening++;
  try {
    await drawn;
  } finally {
    survey();
    opening--;
  }
}

/** Scrolls on the app's behalf. @param {Element} scroller @param {number} top */
export function scrollTo(scroller, top) {
  const before = scroller.scrollTop;
  scroller.scrollTop = top;
  scrolledByApp.set(scroller, (scrolledByApp.get(scroller) ?? 0) + scroller.scrollTop - before);
}

/** What a button would do, and to what. @param {Element} control */
const identityOf = (control) =>
  [
    control.closest("[data-key]")?.getAttribute("data-key"),
    control.ariaLabel ?? control.textContent,
    control.ariaChecked,
  ].join("\n");

/** Where it would be on the screen had the user never scrolled. @param {Element} control @param {DOMRect} box */
function placeOf(control, { x, y }) {
  const scroller = control.closest(".scroller, .timeline");
  return { x, y: scroller ? y + scroller.scrollTop - (scrolledByApp.get(scroller) ?? 0) : y };
}

/** Marks the buttons that have just moved or appeared. */
function survey() {
  const now = performance.now();
  const before = places;
  /** @type {[Element, boolean][]} */
  const marks = [];
  places = new Map();
  for (const control of document.querySelectorAll(GUARDED)) {
    const box = control.getBoundingClientRect();
    if (!box.height || isCutOff(control, box)) continue;
    let identity = identityOf(control);
    while (places.has(identity)) identity += "\n";
    const [old, place] = [before.get(identity), placeOf(control, box)];
    const still = old && Math.hypot(place.x - old.x, place.y - old.y) <= TOLERANCE;
    // Dialogs are exempt: the user opened them, and they animate as they open.
    const surprising =
      !opening && !isExpected(control, now) && !control.closest("dialog") && box.bottom > 0 && box.top < innerHeight;
    const until = !still && surprising ? now + SETTLING : (old?.until ?? 0);
    places.set(identity, still ? old : { ...place, until });
    marks.push([control, until > now]);
  }
  for (const [control, unsettled] of marks) control.ariaDisabled = unsettled ? "true" : null;
  clearTimeout(timer);
  if (marks.some(([, unsettled]) => unsettled)) timer = setTimeout(survey, 100);
}

export function startTapGuard() {
  let last = { at: -Infinity, x: 0, y: 0, identity: "" };

  /** Whether this is the second half of a double tap on what was here before. @param {Element} control @param {number} at */
  function tookThePlaceOfLastTap(control, at) {
    const { left, right, top, bottom } = control.getBoundingClientRect();
    const covers = left <= last.x && last.x <= right && top <= last.y && last.y <= bottom;
    return covers && at - last.at < DOUBLE_TAP && identityOf(control) !== last.identity;
  }

  /** @param {MouseEvent} event */
  function judge(event) {
    survey();
    const control = event.target instanceof Element && event.target.closest(GUARDED);
    // A key press (detail 0) goes to the focused button, wherever that is.
    if (control && event.detail && (control.ariaDisabled || tookThePlaceOfLastTap(control, event.timeStamp))) {
      event.preventDefault();
      event.stopPropagation();
      return toast("That had just moved or appeared, so your tap did nothing. Check it, and tap again.", "failed");
    }
    // Only a tap has a place, and can be the first half of a double tap.
    if (event.detail)
      last = { at: event.timeStamp, x: event.clientX, y: event.clientY, identity: control ? identityOf(control) : "" };
    noteInput(event);
  }

  addEventListener("click", judge, true);
  for (const type of ["input", "resize"]) addEventListener(type, noteInput, true);
  new MutationObserver(survey).observe(document.body, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ["class", "hidden", "open", "style"],
  });
}
