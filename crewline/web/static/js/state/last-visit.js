// When she last used the app in this browser, before her present visit.

import { recall, remember } from "../lib/storage.js";
import { present } from "./presence.js";
import { myKey } from "./viewer.js";

/** A visit ends with a pause this long, even if the tab stays open. */
const AWAY = 30 * 60_000;
const NOTE_EVERY = 10_000;

function noteUse() {
  const { usedAt, leftAt } = recall(myKey("visits")) ?? {};
  const now = Date.now();
  if (now - usedAt < NOTE_EVERY) return;
  remember(myKey("visits"), { usedAt: now, leftAt: now - usedAt > AWAY ? usedAt : leftAt });
}

/** A page that reloads itself at night is no visit. */
const noteIfPresent = () => present.value && noteUse();

export function trackVisits() {
  noteIfPresent();
  for (const type of ["pointerdown", "keydown", "wheel"]) {
    addEventListener(type, noteUse, { capture: true, passive: true });
  }
}

/** In milliseconds since 1970, or nothing on a first visit. @returns {number | undefined} */
export function lastVisit() {
  noteIfPresent();
  return recall(myKey("visits"))?.leftAt;
}
