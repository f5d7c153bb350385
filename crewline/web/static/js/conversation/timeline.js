// The scrolling list of messages. What is being read stays put, whatever changes around it.

/** @import { Cell } from "../lib/cell.js" */
/** @import { Unsent } from "../state/outbox.js" */
/** @import { History } from "./history.js" */
import { connection } from "../api/live.js";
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
import { toast } from "../ui/toast.js";
import { withoutAskState } from "./ask-card.js";
import { unsentIn, unsentWords } from "./ask-outcome.js";
import { messageActions } from "./message-actions.js";
import { messageElement, topicLink, unsentElement } from "./message.js";
import { reading } from "./reading.js";
import { scrollPlace } from "./scroll-place.js";
import { withTextSoFar, withoutStreamedText } from "./streamed-text.js";

const NEAR_EDGE = 900;
const GROUPING_WINDOW = 5 * 60_000;

/**
 * @typedef {{id: string, message: Message, day: string | false, newTopic: boolean, isNew: boolean, continued: boolean,
 *   words: {text: string}[]}} MessageRow
 * @typedef {MessageRow | {id: string, unsent: Unsent} | {id: string, held: number} |
 *   {id: string, hasOlder: boolean, isOffline: boolean}} Row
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
      toolbar: ".message-actions",
      log: { follows: () => place.noteScrolling(), settled: (followed) => place.afterChange(followed) },
    },
    signal,
  );
  const list = rows.element;
  scroller.prepend(list);
  const place = scrollPlace(scroller, history, rows, settle, signal);
  const jump = { hidden: true, "aria-label": "Jump to latest", title: "Jump to latest" };
  const latest = button(icon("down"), place.toEnd, "button primary jump", jump);
  const reader = reading(scroller, history, topics, place, signal);
  let started = false;
  let paging = false;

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
      { id: "start", hasOlder: history.hasOlder, isOffline: history.isCopy || connection.value === "offline" },
      ...messages,
      ...waiting.map((unsent) => ({ id: unsent.key, unsent })),
      ...(held ? [{ id: "held", held }] : []),
    ]);
  }

  /** @param {Row} row */
  function drawRow(row) {
    if ("unsent" in row) return unsentElement(row.unsent, onRewrite);
    if ("held" in row) return heldNotice(history.channelId, row.held);
    if ("hasOlder" in row) {
      const earlier = row.isOffline ? "Earlier messages need a connection." : "Loading earlier messages…";
      return h("div", "timeline-start", row.hasOlder ? h("p", "muted", earlier) : start);
    }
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

  async function settle() {
    if (!started || signal.aborted) return;
    latest.hidden = history.following || place.isAtEnd();
    place.notePlace();
    reader.update();
    const wantsOlder = history.hasOlder && scroller.scrollTop < NEAR_EDGE;
    const wantsNewer = history.hasNewer && place.distanceToEnd() < NEAR_EDGE;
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

  /** Answering a message in a backlog must not lose her place in it. */
  async function showSent() {
    if (reader.isInBacklog()) toast("Your message goes below the unread ones.");
    else await place.toEnd();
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
    place.begin(target);
    started = true;
    watch([history, outbox, counts, endings, connection], draw, signal);
    // The composer has grown, or a keyboard has opened.
    const resizes = new ResizeObserver(() => history.following && rows.toEnd());
    resizes.observe(scroller);
    signal.addEventListener("abort", () => resizes.disconnect());
  }

  scroller.onkeydown = moveFocus;
  scroller.onscroll = () => {
    place.noteScrolling();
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
