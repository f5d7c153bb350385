// The scrolling list of messages. What is being read stays put, whatever changes around it.

/** @import { Cell } from "../lib/cell.js" */
/** @import { Unsent } from "../state/outbox.js" */
/** @import { History, Place } from "./history.js" */
import { connection } from "../api/live.js";
import { throttled } from "../api/resource.js";
import { classes, h } from "../lib/dom.js";
import { dayName } from "../lib/time.js";
import { watch } from "../lib/cell.js";
import { countOf } from "../lib/words.js";
import { endings } from "../state/ask-endings.js";
import { releaseHeld } from "../state/attention.js";
import { counts } from "../state/directory.js";
import { outbox, waitingIn } from "../state/outbox.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { steadyList } from "../ui/steady-list.js";
import { scrollTo } from "../ui/tap-guard.js";
import { toast } from "../ui/toast.js";
import { withoutAskState } from "./ask-card.js";
import { unsentIn, unsentWords } from "./ask-outcome.js";
import { messageActions } from "./message-actions.js";
import { messageElement, topicLink, unsentElement } from "./message.js";
import { canBeUnread, reading } from "./reading.js";
import { withTextSoFar, withoutStreamedText } from "./streamed-text.js";

const NEAR_EDGE = 900;
const AT_END = 24;
const GROUPING_WINDOW = 5 * 60_000;

/**
 * @typedef {{id: string, message: Message, day: string | false, newTopic: boolean, isNew: boolean, continued: boolean,
 *   words: {text: string}[]}} MessageRow
 * @typedef {MessageRow | {id: string, unsent: Unsent} | {id: string, held: number} | {id: string, hasOlder: boolean}} Row
 */

/**
 * @param {History} history Already opened.
 * @param {{start: Child, target?: string, topics: Cell<Topic[]>, onReply: (message: Message) => void,
 *   onRewrite: (post: Unsent["post"]) => void}} options
 * @param {AbortSignal} signal
 */
export function timeline(history, { start, target, topics, onReply, onRewrite }, signal) {
  const scroller = h("div", { class: "timeline", role: "log", "aria-label": "Messages", tabindex: 0 });
  const rows = steadyList(
    scroller,
    {
      draw: drawRow,
      dependsOn: (row) =>
        "message" in row ? { ...row, message: withoutAskState(withoutStreamedText(row.message)) } : row,
      controls: ".ask form button:enabled, .overtaken, .unsent button, .notice button",
      landmark: ".message-body",
      log: { follows: noteScrolling, settled: afterChange },
    },
    signal,
  );
  const list = rows.element;
  scroller.prepend(list);
  const jump = { hidden: true, "aria-label": "Jump to latest", title: "Jump to latest" };
  const latest = button(icon("down"), toEnd, "button primary jump", jump);
  const reader = reading(scroller, history, topics, toFirstUnread, signal);
  let started = false;
  let paging = false;
  let knownTop = 0;
  /** While the page is hidden or shows an offline copy, the list stays put. `end` is where it ended, if she was there. */
  let away = /** @type {{end: number | undefined} | null} */ (null);

  function draw() {
    const messages = history.value.map((message, index) => {
      const before = history.value[index - 1];
      const day = dayName(message.createdAt);
      const newDay = !before || dayName(before.createdAt) !== day;
      const newTopic = !history.topic && before?.topic.id !== message.topic.id;
      const isNew = message.id === history.firstUnread?.id;
      const continued = !newDay && !newTopic && !isNew && follows(before, message);
      const words = message.state === "DELETED" ? unsentAnswersIn(message) : [];
      return { id: message.id, message, day: newDay && day, newTopic, isNew, continued, words };
    });
    const waiting = waitingIn(history.channelId);
    const held = history.hasNewer ? 0 : counts.value[history.channelId]?.heldCount;
    rows.show([
      { id: "start", hasOlder: history.hasOlder },
      ...messages,
      ...waiting.map((unsent) => ({ id: unsent.key, unsent })),
      ...(held ? [{ id: "held", held }] : []),
    ]);
  }

  /** @param {Row} row */
  function drawRow(row) {
    if ("unsent" in row) return unsentElement(row.unsent, onRewrite);
    if ("held" in row) return heldNotice(history.channelId, row.held);
    if ("hasOlder" in row)
      return h("div", "timeline-start", row.hasOlder ? h("p", "muted", "Loading earlier messages…") : start);
    const { id, message, day, newTopic, isNew, continued, words } = row;
    return h(
      "div",
      { "data-id": id, class: classes(id === target && "target") },
      (day || isNew) && h("div", classes("divider", isNew && "new"), [day, isNew && "New"].filter(Boolean).join(" · ")),
      newTopic && h("div", "topic-line", topicLink(message)),
      messageElement(message, { continued, actions: messageActions(withTextSoFar(message), onReply) }),
      words.map(unsentWords),
    );
  }

  /** With a control on the screen the list stays put, and new messages go past its end. @param {boolean} followed */
  function afterChange(followed) {
    if (!followed && distanceToEnd() >= AT_END) history.following = false;
    knownTop = scroller.scrollTop;
    settle();
  }

  /** @param {string | null | undefined} id */
  const bodyOf = (id) => list.querySelector(`[data-id="${id}"] .message-body`);

  const distanceToEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

  /** The list follows new messages until the user scrolls up. */
  function noteScrolling() {
    const [distance, moved] = [distanceToEnd(), scroller.scrollTop - knownTop];
    // The smallest scroll upwards counts, or a stream would pull her back before she got away.
    const wentUp = moved < 0 && distance > 1;
    if (away && wentUp) away.end = undefined;
    if (away || wentUp) history.following = false;
    else if (distance <= 1 || (moved > 0 && distance < AT_END)) history.following = !history.hasNewer;
    knownTop = scroller.scrollTop;
    return history.following;
  }

  async function settle() {
    if (!started || signal.aborted) return;
    latest.hidden = history.following || (distanceToEnd() < AT_END && !history.hasNewer);
    reader.update();
    const wantsOlder = history.hasOlder && scroller.scrollTop < NEAR_EDGE;
    const wantsNewer = history.hasNewer && distanceToEnd() < NEAR_EDGE;
    if (paging || history.isCopy || !(wantsOlder || wantsNewer)) return;
    paging = true;
    // A page that fails is asked for again at the next scroll or reconnection.
    const loaded = await (wantsOlder ? history.older() : history.newer()).then(
      () => true,
      () => false,
    );
    paging = false;
    if (loaded) settle();
  }

  async function toEnd() {
    if (history.hasNewer) await history.open();
    rows.tidy();
    if (away) away.end = history.value.at(-1)?.position ?? 0;
    history.following = !history.hasNewer;
    rows.toEnd();
    afterChange(true);
  }

  /** Answering a message in a backlog must not lose her place in it. */
  async function showSent() {
    if (reader.isInBacklog()) toast("Your message goes below the unread ones.");
    else await toEnd();
  }

  /** Scrolls a message to the upper part of the screen. @param {string | undefined} id */
  function reveal(id) {
    const body = bodyOf(id);
    if (!body) return;
    const offset = body.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
    scrollTo(scroller, scroller.scrollTop + offset - scroller.clientHeight / 3);
    knownTop = scroller.scrollTop;
    history.following = distanceToEnd() < AT_END && !history.hasNewer;
    settle();
  }

  /** @param {Place} place */
  async function showAsNew(place) {
    await history.include(place.id);
    history.setFirstUnread(place);
    rows.tidy();
    reveal(place.id);
  }

  async function toFirstUnread() {
    const first = await history.findFirstUnread();
    await (first ? showAsNew(first) : toEnd());
  }

  function leave() {
    away ??= { end: history.following ? (history.value.at(-1)?.position ?? 0) : undefined };
    noteScrolling();
  }

  /** If she was at the end, takes her to the first message that has come since. Anywhere else she stays. */
  async function comeBack() {
    if (history.isCopy) await history.open(idOnScreen());
    const { end } = away ?? {};
    let first;
    if (end !== undefined) {
      if (history.hasNewer) await history.newer();
      const arrived = history.value.find((message) => message.position > end && canBeUnread(message));
      // She may have read them on another device.
      first = arrived && (await history.findFirstUnread());
      if (first && first.position <= end && first.id !== history.firstUnread?.id) first = arrived;
    }
    if (document.hidden || !away) return;
    const wasAtEnd = away.end !== undefined;
    away = null;
    if (wasAtEnd) await (first ? showAsNew(first) : toEnd());
  }

  function idOnScreen() {
    const { top } = scroller.getBoundingClientRect();
    return history.value.find(({ id }) => Number(bodyOf(id)?.getBoundingClientRect().bottom) > top)?.id;
  }

  /** @param {KeyboardEvent} event */
  function moveFocus(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const messages = /** @type {HTMLElement[]} */ ([...list.querySelectorAll(".message")]);
    const index = event.target === scroller ? messages.length : messages.findIndex((one) => one === event.target);
    if (!step || index < 0 || !messages[index + step]) return;
    event.preventDefault();
    messages[index + step].focus();
  }

  /** Call it once the element is in the document. */
  function begin() {
    draw();
    reveal(target ?? history.firstUnread?.id ?? history.lastSeenId);
    started = true;
    watch([history, outbox, counts, endings], draw, signal);
    connection.listen(settle, signal);
    const comeBackSoon = throttled(comeBack, 0, signal);
    document.addEventListener("visibilitychange", () => (document.hidden ? leave() : comeBackSoon()), { signal });
    if (document.hidden || history.isCopy) leave();
    if (history.isCopy) comeBackSoon();
    // The composer has grown, or a keyboard has opened.
    const resizes = new ResizeObserver(() => history.following && rows.toEnd());
    resizes.observe(scroller);
    signal.addEventListener("abort", () => resizes.disconnect());
  }

  scroller.onkeydown = moveFocus;
  scroller.onscroll = () => {
    noteScrolling();
    settle();
  };
  return { element: h("div", "timeline-holder", scroller, reader.bar, latest), begin, showSent };
}

/** What she had typed into the asks of a message that is deleted. @param {Message} message */
const unsentAnswersIn = ({ id }) =>
  [...endings.value.values()].flatMap((ask) => (ask?.messageId === id ? unsentIn(ask) : []));

/** @param {string} channelId @param {number} held */
const heldNotice = (channelId, held) =>
  h(
    "div",
    "notice warning",
    icon("alert"),
    h("span", "grow", `The loop guard is holding ${countOf(held, "message")} between agents here.`),
    button("Release", () => releaseHeld(channelId)),
  );

/** @param {Message} before @param {Message} message */
const follows = (before, message) =>
  before.author.id === message.author.id &&
  !message.replyTo &&
  Date.parse(message.createdAt) - Date.parse(before.createdAt) < GROUPING_WINDOW;
