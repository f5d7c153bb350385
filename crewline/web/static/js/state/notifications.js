// Notifications. The server pushes them (push.js); an open page shows those that no push has brought.

import { Cell } from "../lib/cell.js";
import { onChangeElsewhere, recall, remember } from "../lib/storage.js";
import { pause } from "../lib/time.js";
import { lengthOf } from "../lib/words.js";
import { asks, inbox } from "./attention.js";
import { forgetSubscription, subscribe, unsubscribe } from "./push.js";

/** How long a push may take to come. */
const PUSH_PATIENCE = 15_000;

const supported = isSecureContext && "Notification" in window && "serviceWorker" in navigator;
// An iPad calls itself a Mac.
const isIos =
  /iPhone|iPad/.test(navigator.userAgent) || (/Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1);

function findObstacle() {
  if (supported) return null;
  if (isIos && !("standalone" in navigator && navigator.standalone)) return "home-screen";
  return isSecureContext ? "browser" : "https";
}

export const obstacle = findObstacle();
/** Now, or once the app is on the Home Screen. */
export const canNotify = supported || obstacle === "home-screen";
export const notifying = new Cell(supported && Notification.permission === "granted" && Boolean(recall("notify")));
/** Why this browser could not subscribe, if it could not. */
export const pushProblem = new Cell("");
/** The ids of the subjects that she has turned off on this device. */
export const muted = new Cell(/** @type {string[]} */ (recall("muted") ?? []));

/** @type {{id: string, name: string, reasons: InboxItem["reason"][]}[]} */
export const SUBJECTS = [
  { id: "asks", name: "Asks", reasons: ["ASK"] },
  { id: "halts", name: "Halts and loops", reasons: ["HALT", "LOOP_GUARD"] },
  { id: "stalls", name: "Stalls", reasons: ["STALLED"] },
  { id: "notices", name: "Notices from the server", reasons: ["NOTICE"] },
  { id: "mentions", name: "Mentions and replies", reasons: ["MENTION", "REPLY"] },
  { id: "direct", name: "Direct messages", reasons: ["DIRECT"] },
  { id: "other", name: "Answers, work and subscriptions", reasons: ["ANSWER", "WORK", "SUBSCRIBED"] },
];

const wantedReasons = () => SUBJECTS.flatMap(({ id, reasons }) => (muted.value.includes(id) ? [] : reasons));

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
  if (!supported) throw new Error("Add Crewline to the Home Screen first. Settings has the steps.");
  if (wanted && (await Notification.requestPermission()) !== "granted") {
    throw new Error("The browser blocks notifications from this site. Allow them in its site settings.");
  }
  if (!wanted) await inTurn("push", async () => unsubscribe(await registeredWorker()));
  remember("notify", wanted);
  notifying.set(wanted);
  if (!wanted) return;
  await startPush();
  if (pushProblem.value) throw new Error(`You are notified only while Crewline is open. ${pushProblem.value}`);
}

/** @param {string} id A subject's. @param {boolean} mute */
export const setMuted = (id, mute) =>
  inTurn("push", async () => {
    const before = muted.value;
    const next = [...before.filter((other) => other !== id), ...(mute ? [id] : [])];
    if (next.length >= SUBJECTS.length) throw new Error("To get nothing, turn notifications off.");
    muted.set(next);
    try {
      if (recall("push-endpoint")) await subscribe(await activeWorker(), wantedReasons());
      remember("muted", next);
    } catch (error) {
      muted.set(before);
      throw error;
    }
  });

const startPush = () =>
  inTurn("push", async () => subscribe(await activeWorker(), wantedReasons())).then(
    () => pushProblem.set(""),
    (error) => pushProblem.set(error.message || "The browser's push service cannot be reached."),
  );

/** One step at a time, in all tabs. @param {"push" | "showing"} subject @param {() => Promise<void>} step */
const inTurn = (subject, step) => navigator.locks.request(`crewline:${subject}`, step);

const registeredWorker = () => navigator.serviceWorker.getRegistration("static/");

async function activeWorker() {
  const registration = await navigator.serviceWorker.register("static/notifier.js");
  while (!registration.active) await pause(50);
  return registration;
}

/** @param {string} text */
const opening = (text) => (lengthOf(text) > 200 ? `${[...text].slice(0, 200).join("")}…` : text);

const current = () => [
  ...asks.value.map((ask) => ({
    tag: `ask-${ask.id}`,
    reason: /** @type {const} */ ("ASK"),
    title: `${ask.author.displayName} asks`,
    body: ask.questions[0].text,
    path: `ask/${ask.id}`,
  })),
  ...[...inbox.value.alarms, ...inbox.value.notices].map(({ id, from, reason, message, notice }) => ({
    tag: `item-${id}`,
    reason,
    title: reason === "NOTICE" ? "Crewline" : `${from.displayName} ${REASON_PHRASES[reason]}`,
    body: notice ?? (message ? opening(message.text) : undefined),
    path: message ? `message/${message.id}` : "",
  })),
];

/** @param {(shown: Notification) => boolean} isOver */
async function closeNotifications(isOver) {
  for (const shown of (await (await registeredWorker())?.getNotifications()) ?? []) if (isOver(shown)) shown.close();
}

/** For a browser where nobody is signed in. */
export async function stopNotifications() {
  if (!supported) return;
  await inTurn("push", async () => forgetSubscription(await registeredWorker()));
  await closeNotifications(() => true);
}

export function startNotifications() {
  if (!supported) return;
  /** The tags that pushes have brought. @type {Set<string>} */
  const pushed = new Set();
  navigator.serviceWorker.onmessage = ({ data }) => {
    if (data.open) location.assign(data.open);
    for (const tag of data.pushed ?? []) pushed.add(tag);
  };
  onChangeElsewhere("notify", () => notifying.set(Boolean(recall("notify"))));
  onChangeElsewhere("muted", () => muted.set(recall("muted") ?? []));
  if (notifying.value) startPush();
  const isCurrent = (/** @type {string} */ tag) => current().some((one) => one.tag === tag);
  const known = new Set(current().map(({ tag }) => tag));
  const startedAt = Date.now();

  /** A push can come before the page has heard of its subject. @param {Notification & {timestamp?: number}} shown */
  function isOver({ tag, timestamp = 0 }) {
    const isSettled = known.has(tag) || timestamp < Math.max(startedAt, Date.now() - PUSH_PATIENCE);
    return /^(ask|item)-/.test(tag) && isSettled && !isCurrent(tag);
  }

  /** With the same tag, several tabs produce one notification. @param {ReturnType<typeof current>[number]} news */
  async function showUnlessPushed({ tag, title, body, path }) {
    if (recall("push-endpoint") && !pushProblem.value) await pause(PUSH_PATIENCE);
    await inTurn("showing", async () => {
      if (pushed.has(tag) || !isCurrent(tag) || document.hasFocus()) return;
      await (await activeWorker()).showNotification(title, { tag, body, icon: "static/icon-192.png", data: { path } });
    });
  }

  function announce() {
    // In turn, since listing notifications while one is being shown can lose it.
    inTurn("showing", () => closeNotifications(isOver));
    for (const news of current()) {
      if (known.has(news.tag)) continue;
      known.add(news.tag);
      if (notifying.value && wantedReasons().includes(news.reason) && !document.hasFocus()) showUnlessPushed(news);
    }
  }
  asks.listen(announce);
  inbox.listen(announce);
  announce();
}
