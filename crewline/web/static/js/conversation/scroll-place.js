// Where a timeline is scrolled to: following its end, at a message, or waiting while she is away.

/** @import { History, Place } from "./history.js" */
import { throttled } from "../api/resource.js";
import { scrollTo } from "../ui/tap-guard.js";
import { canBeUnread } from "./reading.js";

const AT_END = 24;
/** Where she is taken to be reading, as a part of the screen's height. */
const READING_LINE = 1 / 3;

/**
 * @param {HTMLElement} scroller @param {History} history
 * @param {{tidy: () => void, toEnd: () => void, isHolding: () => boolean}} rows
 * @param {() => void} onMoved @param {AbortSignal} signal
 */
export function scrollPlace(scroller, history, rows, onMoved, signal) {
  let knownTop = 0;
  /** While the page is hidden or shows an offline copy, the list stays put. `end` is where it ended, if she was there. */
  let away = /** @type {{end: number | undefined} | null} */ (null);

  const distanceToEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
  const isAtEnd = () => distanceToEnd() < AT_END && !history.hasNewer;
  const endPosition = () => history.value.at(-1)?.position ?? 0;
  /** @param {string | undefined} id */
  const boxOf = (id) => scroller.querySelector(`[data-id="${id}"] .message-body`)?.getBoundingClientRect();
  const readingLine = () => scroller.getBoundingClientRect().top + scroller.clientHeight * READING_LINE;

  function notePlace() {
    const line = readingLine();
    const drawn = [...scroller.querySelectorAll("[data-id]")];
    const at = drawn.find((row) => row.getBoundingClientRect().bottom > line) ?? drawn.at(-1);
    const id = at?.getAttribute("data-id") ?? undefined;
    if (id !== history.place.value) history.place.set(id);
  }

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

  /** With a control on the screen the list stays put, and new messages go past its end. @param {boolean} followed */
  function afterChange(followed) {
    if (!followed && distanceToEnd() >= AT_END) history.following = false;
    knownTop = scroller.scrollTop;
    onMoved();
  }

  async function toEnd() {
    if (history.hasNewer) await history.open();
    rows.tidy();
    if (away) away.end = endPosition();
    history.following = !history.hasNewer;
    rows.toEnd();
    afterChange(true);
  }

  /** Scrolls a message to the upper part of the screen. @param {string | undefined} id */
  function reveal(id) {
    const box = boxOf(id);
    if (!box) return;
    scrollTo(scroller, scroller.scrollTop + box.top - readingLine());
    history.following = isAtEnd();
    afterChange(true);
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
    away ??= { end: history.following ? endPosition() : undefined };
    noteScrolling();
  }

  /** The first unread message that came after `end`, or the one at the "New" line if it is still unread. @param {number} end */
  async function firstUnreadSince(end) {
    // A phone cuts off a page in the background, so its events may be yet to come.
    await (history.value.length ? history.newer() : history.open());
    const arrived = history.value.find((message) => message.position > end && canBeUnread(message));
    // She may have read them on another device.
    const first = arrived && (await history.findFirstUnread());
    return first && first.position <= end && first.id !== history.firstUnread?.id ? arrived : first;
  }

  /** If she was at the end, takes her to the first message that has come since. Anywhere else she stays. */
  async function comeBack() {
    if (history.isCopy) await history.open(history.place.value);
    const first = away?.end === undefined ? undefined : await firstUnreadSince(away.end);
    if (document.hidden || !away) return;
    const stays = away.end === undefined || rows.isHolding();
    away = null;
    if (stays) onMoved();
    else await (first ? showAsNew(first) : toEnd());
  }

  /** Call it once the messages are drawn. @param {string | undefined} target A message to show. */
  function begin(target) {
    reveal(target ?? history.firstUnread?.id ?? history.place.value);
    const comeBackSoon = throttled(comeBack, 0, signal);
    document.addEventListener("visibilitychange", () => (document.hidden ? leave() : comeBackSoon()), { signal });
    if (document.hidden || history.isCopy) leave();
    if (history.isCopy) comeBackSoon();
  }

  /** What came while she was away is not read until she has been taken to its start. @param {Message} message */
  const isAwaited = ({ position }) => position > (away?.end ?? Infinity);

  return { begin, isAwaited, notePlace, noteScrolling, afterChange, distanceToEnd, isAtEnd, toEnd, toFirstUnread };
}
