// The browser's own notifications, for what arrives while the page is not in front.

import { Cell } from "../lib/cell.js";
import { baseUrl, href } from "../lib/route.js";
import { recall, remember } from "../lib/storage.js";
import { pause } from "../lib/time.js";
import { lengthOf } from "../lib/words.js";
import { asks, inbox } from "./attention.js";

export const canNotify = isSecureContext && "Notification" in window && "serviceWorker" in navigator;
export const notifying = new Cell(canNotify && Notification.permission === "granted" && Boolean(recall("notify")));

/** @type {Record<InboxItem["reason"], string>} */
export const REASON_PHRASES = {
  ASK: "asks",
  MENTION: "mentioned you",
  REPLY: "replied to you",
  DIRECT: "wrote to you",
  SUBSCRIBED: "posted",
  ANSWER: "ended an ask of yours",
  HALT: "has stopped",
  LOOP_GUARD: "tripped the loop guard",
  NOTICE: "",
  WORK: "has news of work",
  STALLED: "has stalled",
};

/** @param {boolean} wanted */
export async function setNotifying(wanted) {
  if (wanted && (await Notification.requestPermission()) !== "granted") {
    throw new Error("The browser blocks notifications from this site. Allow them in its site settings.");
  }
  remember("notify", wanted);
  notifying.set(wanted);
}

/** @param {string} text */
const opening = (text) => (lengthOf(text) > 200 ? `${[...text].slice(0, 200).join("")}…` : text);

const current = () => [
  ...asks.value.map((ask) => ({
    tag: `ask-${ask.id}`,
    title: `${ask.author.displayName} asks`,
    body: ask.questions[0].text,
    path: `ask/${ask.id}`,
  })),
  ...[...inbox.value.alarms, ...inbox.value.notices].map(({ id, from, reason, message, notice }) => ({
    tag: `item-${id}`,
    title: reason === "NOTICE" ? "Crewline" : `${from.displayName} ${REASON_PHRASES[reason]}`,
    body: notice ?? (message ? opening(message.text) : undefined),
    path: message ? `message/${message.id}` : "",
  })),
];

/** Phones show notifications only through a service worker. @param {string} title @param {NotificationOptions} options */
async function show(title, options) {
  const registration = await navigator.serviceWorker.register("static/notifier.js");
  while (!registration.active) await pause(50);
  await registration.showNotification(title, options);
}

/** @param {() => string[]} kept Gives the tags of those that stay. */
export async function closeNotifications(kept = () => []) {
  if (!canNotify) return;
  const registration = await navigator.serviceWorker.getRegistration("static/");
  for (const shown of (await registration?.getNotifications()) ?? []) if (!kept().includes(shown.tag)) shown.close();
}

export function startNotifications() {
  if (!canNotify) return;
  navigator.serviceWorker.onmessage = ({ data }) => location.assign(data);
  const tags = () => current().map(({ tag }) => tag);
  const known = new Set(tags());
  // One at a time, so that they are never listed while one is being shown.
  let last = Promise.resolve();
  const inTurn = (/** @type {() => Promise<void>} */ step) => (last = last.then(step, step));
  function announce() {
    inTurn(() => closeNotifications(tags));
    for (const { tag, title, body, path } of current()) {
      if (known.has(tag)) continue;
      known.add(tag);
      if (!notifying.value || document.hasFocus()) continue;
      // With the same tag, several tabs produce one notification.
      inTurn(() => show(title, { tag, body, icon: "static/icon.svg", data: `${baseUrl}/${href(path)}` }));
    }
  }
  asks.listen(announce);
  inbox.listen(announce);
}
