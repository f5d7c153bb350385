// Finds out which messages she has seen: those whose start and end have each stayed on the screen for a moment.

import { topDialog } from "../lib/dom.js";
import { present } from "../state/presence.js";

/** What is in view at only one look was scrolled past. */
const BETWEEN_LOOKS = 150;
const TOLERANCE = 4;

/** An edit may add a mention, so it has to be seen again. @param {Message} message */
const versionOf = ({ id, editedAt }) => `${id} ${editedAt}`;

/**
 * @param {HTMLElement} scroller @param {HTMLElement} cover What may lie over its top.
 * @param {() => Message[]} messages Those that can be seen.
 * @param {(message: Message) => void} onSeen @param {AbortSignal} signal
 */
export function sight(scroller, cover, messages, onSeen, signal) {
  /** Each is a message's version and one of its edges. @type {Set<string>} */
  const seen = new Set();
  /** @type {string[]} */
  let glimpsed = [];
  let timer = 0;

  /** @param {Message} message */
  const hasSeen = (message) => seen.has(`${versionOf(message)} top`) && seen.has(`${versionOf(message)} bottom`);

  /** The messages that she has yet to see, each with those of its edges that are on the screen. */
  function unseen() {
    const view = scroller.getBoundingClientRect();
    const top = cover.hidden ? view.top : cover.getBoundingClientRect().bottom;
    const rows = new Map([...scroller.querySelectorAll("[data-id]")].map((row) => [row.getAttribute("data-id"), row]));
    return messages().flatMap((message) => {
      const body = !hasSeen(message) && rows.get(message.id)?.querySelector(".message-body");
      if (!body) return [];
      const box = body.getBoundingClientRect();
      // The end of a stream is still to come, and that of a row that was cut is hidden.
      const hasEnd = message.state !== "STREAMING" && !body.closest(".cut");
      const edges = /** @type {("top" | "bottom")[]} */ (hasEnd ? ["top", "bottom"] : ["top"])
        .filter((edge) => box[edge] >= top - TOLERANCE && box[edge] <= view.bottom + TOLERANCE)
        .map((edge) => `${versionOf(message)} ${edge}`);
      return { message, edges, isOffScreen: box.bottom < view.top || box.top > view.bottom };
    });
  }

  function look() {
    timer = 0;
    const before = glimpsed;
    glimpsed = [];
    if (signal.aborted || !present.value) return;
    if (topDialog() || scroller.closest("[inert]")) return lookSoon();
    for (const { message, edges } of unseen()) {
      for (const edge of edges) {
        if (before.includes(edge)) seen.add(edge);
        else if (!seen.has(edge)) glimpsed.push(edge);
      }
      if (hasSeen(message)) onSeen(message);
    }
    if (glimpsed.length) lookSoon();
  }

  function lookSoon() {
    timer ||= setTimeout(look, BETWEEN_LOOKS);
  }

  function forget() {
    seen.clear();
    lookSoon();
  }

  present.listen(lookSoon, signal);
  return { lookSoon, hasSeen, unseen, forget };
}
