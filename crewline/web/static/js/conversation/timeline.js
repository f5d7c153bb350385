// The scrolling list of messages. What is being read stays put, whatever changes around it.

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
import { outbox } from "../state/outbox.js";
import { isMe } from "../state/viewer.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { steadyList } from "../ui/steady-list.js";
import { scrollTo } from "../ui/tap-guard.js";
import { withoutAskState } from "./ask-card.js";
import { unsentIn, unsentWords } from "./ask-outcome.js";
import { messageActions } from "./message-actions.js";
import { messageElement, topicLink, unsentElement } from "./message.js";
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
 * @param {{start: Child, target?: string, unread: number, onReply: (message: Message) => void,
 *   onRewrite: (text: string) => void, onRead: (message: Message) => void}} options
 * @param {AbortSignal} signal
 */
export function timeline(history, { start, target, unread, onReply, onRewrite, onRead }, signal) {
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
  const firstUnread = unread
    ? history.value.filter(({ author, state }) => !isMe(author) && state !== "DELETED").at(-unread)?.id
    : undefined;
  const lastIdWhenSent = new Map();
  let started = false;
  let paging = false;
  let knownTop = 0;

  function draw() {
    const messages = history.value.map((message, index) => {
      const before = history.value[index - 1];
      const day = dayName(message.createdAt);
      const newDay = !before || dayName(before.createdAt) !== day;
      const newTopic = !history.topic && before?.topic.id !== message.topic.id;
      const isNew = message.id === firstUnread;
      const continued = !newDay && !newTopic && !isNew && follows(before, message);
      const words = message.state === "DELETED" ? unsentAnswersIn(message) : [];
      return { id: message.id, message, day: newDay && day, newTopic, isNew, continued, words };
    });
    const waiting = outbox.value.filter((item) => item.post.channelId === history.channelId && !hasArrived(item));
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

  /** Whether an unsent message is in the history already: its event may come before the reply to the post. @param {Unsent} item */
  function hasArrived({ key, post, problem }) {
    const last = history.value.at(-1);
    if (!lastIdWhenSent.has(key)) lastIdWhenSent.set(key, last?.id);
    return !problem && last && last.id !== lastIdWhenSent.get(key) && isMe(last.author) && last.text === post.text;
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
    if (distanceToEnd() < AT_END) history.following = !history.hasNewer;
    else if (scroller.scrollTop < knownTop) history.following = false;
    knownTop = scroller.scrollTop;
    return history.following;
  }

  async function settle() {
    if (!started || signal.aborted) return;
    latest.hidden = history.following;
    const last = history.value.at(-1);
    if (last && history.following && !document.hidden) onRead(last);
    const wantsOlder = history.hasOlder && scroller.scrollTop < NEAR_EDGE;
    const wantsNewer = history.hasNewer && distanceToEnd() < NEAR_EDGE;
    if (paging || !(wantsOlder || wantsNewer)) return;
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
    history.following = !history.hasNewer;
    rows.toEnd();
    afterChange(true);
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
    const first = bodyOf(target ?? firstUnread);
    if (first) {
      const offset = first.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
      scrollTo(scroller, scroller.scrollTop + offset - scroller.clientHeight / 3);
      knownTop = scroller.scrollTop;
      history.following = distanceToEnd() < AT_END && !history.hasNewer;
    }
    started = true;
    watch([history, outbox, counts, endings], draw, signal);
    connection.listen(settle, signal);
    document.addEventListener("visibilitychange", settle, { signal });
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
  return { element: h("div", "timeline-holder", scroller, latest), begin, toEnd };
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
