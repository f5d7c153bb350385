// The scrolling list of messages. What is being read stays put, whatever changes around it.

/** @import { History } from "./history.js" */
import { connection } from "../api/live.js";
import { classes, fill, h, sync } from "../lib/dom.js";
import { dayName } from "../lib/time.js";
import { asks } from "../state/attention.js";
import { outbox } from "../state/outbox.js";
import { isMe } from "../state/viewer.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { answerableIn } from "./ask-card.js";
import { messageActions } from "./message-actions.js";
import { messageElement, topicLink, unsentElement } from "./message.js";

const NEAR_EDGE = 900;
const AT_END = 24;
const SAME_BREATH = 5 * 60_000;

/**
 * @param {History} history Already opened.
 * @param {{start: Child, target?: string, unread: number, onReply: (message: Message) => void,
 *   onRewrite: (text: string) => void, onRead: (message: Message) => void}} options
 * @param {AbortSignal} signal
 */
export function timeline(history, { start, target, unread, onReply, onRewrite, onRead }, signal) {
  const head = h("div", "timeline-start");
  const list = h("div");
  const unsent = h("div");
  const content = h("div", "timeline-content", head, list, unsent);
  const scroller = h("div", { class: "timeline", role: "log", "aria-label": "Messages", tabindex: 0 }, content);
  const latest = button([icon("down"), "Jump to latest"], toEnd, "button jump", { hidden: true });
  const firstUnread = unread
    ? history.value.filter(({ author, state }) => !isMe(author) && state !== "DELETED").at(-unread)?.id
    : undefined;
  const endWhenSent = new Map();
  let started = false;
  let paging = false;
  let knownTop = 0;

  function draw() {
    const restore = holdPlace();
    fill(head, history.hasOlder ? h("p", "muted", "Loading earlier messages…") : start);
    const rows = history.value.map((message, index) => {
      const before = history.value[index - 1];
      const day = dayName(message.createdAt);
      const newDay = !before || dayName(before.createdAt) !== day;
      const newTopic = !history.topic && before?.topic.id !== message.topic.id;
      const isNew = message.id === firstUnread;
      const continued = !newDay && !newTopic && !isNew && follows(before, message);
      return {
        id: message.id,
        message,
        day: newDay && day,
        newTopic,
        isNew,
        continued,
        answerable: answerableIn(message),
      };
    });
    sync(list, rows, ({ id, message, day, newTopic, isNew, continued }) =>
      h(
        "div",
        { "data-id": id, class: classes(id === target && "target") },
        (day || isNew) &&
          h("div", classes("divider", isNew && "new"), [day, isNew && "New"].filter(Boolean).join(" · ")),
        newTopic && h("div", "topic-line", topicLink(message)),
        messageElement(message, { continued, actions: messageActions(message, onReply) }),
      ),
    );
    const waiting = outbox.value.filter((item) => item.post.channelId === history.channelId && !hasArrived(item));
    sync(
      unsent,
      waiting.map((item) => ({ id: item.key, item })),
      ({ item }) => unsentElement(item, onRewrite),
    );
    restore();
    settle();
  }

  /** The event may come before the reply to the post. @param {Unsent} item */
  function hasArrived({ key, post, problem }) {
    const last = history.value.at(-1);
    if (!endWhenSent.has(key)) endWhenSent.set(key, last?.id);
    return !problem && last && last.id !== endWhenSent.get(key) && isMe(last.author) && last.text === post.text;
  }

  /** Safari has no scroll anchoring, so it is done here for all. */
  function holdPlace() {
    noteScrolling();
    if (history.following) return () => scrollTo(scroller.scrollHeight);
    const top = scroller.getBoundingClientRect().top;
    const row = [...list.children].find((child) => child.getBoundingClientRect().bottom > top);
    const bodyTop = () => bodyOf(row?.getAttribute("data-id"))?.getBoundingClientRect().top;
    const before = bodyTop();
    return () => {
      const moved = (bodyTop() ?? NaN) - (before ?? NaN);
      if (moved) scrollTo(scroller.scrollTop + moved);
    };
  }

  /** @param {string | null | undefined} id */
  const bodyOf = (id) => list.querySelector(`[data-id="${id}"] .message-body`);

  /** @param {number} top */
  function scrollTo(top) {
    scroller.scrollTop = top;
    knownTop = scroller.scrollTop;
  }

  const distanceToEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

  /** Only the reader's own scrolling up lets go of the end. */
  function noteScrolling() {
    if (distanceToEnd() < AT_END) history.following = !history.hasNewer;
    else if (scroller.scrollTop < knownTop) history.following = false;
    knownTop = scroller.scrollTop;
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
    scrollTo(scroller.scrollHeight);
    history.following = true;
    settle();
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
      scrollTo(scroller.scrollTop + offset - scroller.clientHeight / 3);
      history.following = distanceToEnd() < AT_END && !history.hasNewer;
    }
    started = true;
    settle();
    for (const cell of [history, outbox, asks]) cell.listen(draw, signal);
    connection.listen(settle, signal);
    document.addEventListener("visibilitychange", settle, { signal });
    const resizes = new ResizeObserver(() => history.following && scrollTo(scroller.scrollHeight));
    for (const element of [scroller, content]) resizes.observe(element);
    signal.addEventListener("abort", () => resizes.disconnect());
  }

  scroller.onkeydown = moveFocus;
  scroller.onscroll = () => {
    noteScrolling();
    settle();
  };
  return { element: h("div", "timeline-holder", scroller, latest), begin, toEnd };
}

/** @param {Message} before @param {Message} message */
const follows = (before, message) =>
  before.author.id === message.author.id &&
  !message.replyTo &&
  Date.parse(message.createdAt) - Date.parse(before.createdAt) < SAME_BREATH;
