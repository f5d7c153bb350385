// Reads what she sees in a conversation, and offers the way to what she has not.

/** @import { Cell } from "../lib/cell.js" */
/** @import { History } from "./history.js" */
import { fill, h } from "../lib/dom.js";
import { counts } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { button, countText } from "../ui/controls.js";
import { ReadMarker } from "./read-marker.js";
import { sight } from "./sight.js";

/** @param {Message} message */
export const canBeUnread = ({ author, state }) => !isMe(author) && state !== "DELETED";

/**
 * @param {HTMLElement} scroller @param {History} history @param {Cell<Topic[]>} topics
 * @param {{toFirstUnread: () => Promise<void>, isAwaited: (message: Message) => boolean}} place
 * @param {AbortSignal} signal
 */
export function reading(scroller, history, topics, place, signal) {
  const marker = new ReadMarker(history);
  const label = h("span");
  const toFirst = button(label, goOn, "text-button", { title: "Go to the first unread message" });
  const markAll = button("Mark all read", () => marker.markAllRead(), "text-button");
  const bar = h("div", { class: "unread-bar", hidden: true }, toFirst, markAll);
  const eyes = sight(
    scroller,
    bar,
    () => history.value.filter((message) => !place.isAwaited(message)),
    (message) => marker.see(message),
    signal,
  );
  const endPosition = () => history.value.at(-1)?.position ?? 0;
  /** All up to here is known to be read. */
  let readThrough = history.firstUnread ? history.firstUnread.position - 1 : endPosition();
  /** Whether there is more to read than the screen holds. Without this, the bar would flash at each new message. */
  let isBehind = false;
  let count = 0;

  function unreadCount() {
    const name = history.topic?.toLowerCase();
    const counted = name
      ? topics.value.find((topic) => topic.name.toLowerCase() === name)
      : counts.value[history.channelId];
    return counted?.unreadCount ?? 0;
  }

  function hasUnreadOffScreen() {
    const start = history.firstUnread?.position ?? 0;
    const startsEarlier = start > readThrough && start < history.value[0]?.position;
    const isMissed = (/** @type {Message} */ message) => message.position > readThrough && canBeUnread(message);
    return startsEarlier || history.hasNewer || eyes.unseen().some((one) => one.isOffScreen && isMissed(one.message));
  }

  function update() {
    const before = count;
    count = unreadCount();
    if (before && !count) [isBehind, readThrough] = [false, endPosition()];
    isBehind ||= count > 0 && (marker.paused || hasUnreadOffScreen());
    bar.hidden = !isBehind;
    if (count !== before) fill(label, `${countText(count)} unread`);
    eyes.lookSoon();
  }

  async function goOn() {
    await place.toFirstUnread();
    if (!marker.paused) return;
    marker.paused = false;
    eyes.forget();
  }

  topics.listen(update, signal);
  return {
    bar,
    /** Call it after each scroll or change. */
    update,
    /** Whether unread messages lie between her and the end. */
    isInBacklog: () =>
      isBehind &&
      !history.following &&
      (history.hasNewer || history.value.slice(-1).some((last) => !eyes.hasSeen(last))),
  };
}
