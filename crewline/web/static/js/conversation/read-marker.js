import { request } from "../api/client.js";
import { pause } from "../lib/time.js";

const MARK = "mutation ($id: ID!, $allTopics: Boolean!) { markRead(messageId: $id, allTopics: $allTopics) { id } }";
const BETWEEN_MARKS = 500;

/**
 * Gives a function to call with the newest message that has been seen, as often as one likes.
 * @param {boolean} allTopics
 */
export function readMarker(allTopics) {
  /** @type {Message | undefined} */
  let seen;
  /** @type {Message | undefined} */
  let marked;
  let busy = false;
  // A streamed message reaches inboxes only when it is finished, so that counts as a change.
  const due = () => seen?.id !== marked?.id || seen?.state !== marked?.state;

  return async (/** @type {Message} */ message) => {
    seen = message;
    if (busy) return;
    busy = true;
    try {
      while (due()) {
        const next = seen;
        await request(MARK, { id: next.id, allTopics });
        marked = next;
        await pause(BETWEEN_MARKS);
      }
    } catch {
      // The next call tries again.
    }
    busy = false;
  };
}
