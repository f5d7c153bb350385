import { h } from "./dom.js";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const clock = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
const date = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const dateAndClock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {number} milliseconds */
function span(milliseconds) {
  const minutes = Math.floor(milliseconds / MINUTE);
  if (minutes < 1) return "under a minute";
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 6 * 60 && minutes % 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return milliseconds < 2 * DAY ? `${Math.floor(minutes / 60)} h` : `${Math.floor(milliseconds / DAY)} days`;
}

/** @type {Record<string, (at: number) => string>} */
const STYLES = {
  clock: (at) => (new Date(at).toDateString() === new Date().toDateString() ? clock : dateAndClock).format(at),
  ago(at) {
    const age = Date.now() - at;
    return age < MINUTE ? "just now" : age < 2 * DAY ? `${span(age)} ago` : date.format(at);
  },
  left: (at) => `${span(at - Date.now())} left`,
};

/** A time that keeps itself current. @param {string} at @param {"clock" | "ago" | "left"} style */
export function time(at, style) {
  const attributes = { datetime: at, title: exact.format(Date.parse(at)), "data-style": style };
  return h("time", attributes, STYLES[style](Date.parse(at)));
}

setInterval(() => {
  for (const element of document.querySelectorAll("time")) {
    const style = element.dataset.style;
    const text = style && STYLES[style](Date.parse(element.dateTime));
    if (text && text !== element.textContent) element.textContent = text;
  }
}, 15_000);

/** @param {string} at */
export function dayName(at) {
  const day = new Date(at).toDateString();
  if (day === new Date().toDateString()) return "Today";
  return day === new Date(Date.now() - DAY).toDateString() ? "Yesterday" : calendar.format(new Date(at));
}

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Settles once the next frame has been painted. In a hidden tab that is when it is shown. */
export const afterPaint = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

/** Runs `action` once calls have stopped for a moment. @param {() => void} action @param {AbortSignal} signal */
export function debounced(action, signal) {
  let timer = 0;
  signal.addEventListener("abort", () => clearTimeout(timer));
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 180);
  };
}
