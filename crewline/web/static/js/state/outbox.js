// Messages on their way. Each is stored with its idempotency key until the server has it,
// so neither a retry nor a reload loses or doubles it.

/** @import { ApiError } from "../api/client.js" */
import { request } from "../api/client.js";
import { connection } from "../api/live.js";
import { Cell } from "../lib/cell.js";
import { randomKey } from "../lib/random-key.js";
import { keysFrom, recall, remember } from "../lib/storage.js";
import { reportDelivery } from "./deliveries.js";
import { myKey } from "./viewer.js";

/** @typedef {{channelId: string, text: string, topic?: string, replyTo?: string, documentName?: string}} Post */
/** @typedef {{key: string, post: Post, at: number, problem?: string, refused?: boolean}} Unsent */

const POST = `mutation ($input: PostMessageInput!) { postMessage(input: $input) { ...Message ...MessageDelivery } }`;
const RETRY_AFTER = 5_000;

export const outbox = new Cell(/** @type {Unsent[]} */ ([]));
export const lastSent = new Cell(/** @type {Message | null} */ (null));
let sending = false;
let retryTimer = 0;

/** @param {string} key An idempotency key. */
const keyOf = (key) => myKey(`unsent:${key}`);

export function startOutbox() {
  /** @type {Unsent[]} */
  const stored = keysFrom(keyOf("")).map(recall);
  outbox.set(stored.sort((a, b) => a.at - b.at));
  connection.listen(() => connection.value === "live" && flush());
}

/** @param {Post} post */
export function send(post) {
  const key = randomKey();
  const unsent = { key, post, at: Date.now() };
  remember(keyOf(key), unsent);
  outbox.set([...outbox.value, unsent]);
  flush();
}

/** @param {Unsent} unsent */
export function retry(unsent) {
  update(unsent, { problem: undefined, refused: false });
  flush();
}

/** @param {Unsent} unsent */
export function discard({ key }) {
  remember(keyOf(key), null);
  outbox.set(outbox.value.filter((other) => other.key !== key));
}

/** @param {Unsent} unsent @param {Partial<Unsent>} changes */
function update({ key }, changes) {
  outbox.set(outbox.value.map((other) => (other.key === key ? { ...other, ...changes } : other)));
  const stored = recall(keyOf(key));
  // A refusal is stored too, or each reload would send the message again unasked.
  remember(keyOf(key), stored && { ...stored, ...changes });
}

/** @param {Unsent} unsent @returns {Schema.PostMessageInput} */
function inputFor({ key, post: { channelId, topic, replyTo, text, documentName } }) {
  if (!documentName) return { channelId, topic, replyTo, idempotencyKey: key, text };
  return {
    channelId,
    topic,
    replyTo,
    idempotencyKey: key,
    blocks: [{ file: { name: documentName, content: text, document: true } }],
  };
}

/** Sends one at a time, to keep their order. */
async function flush() {
  if (sending) return;
  sending = true;
  clearTimeout(retryTimer);
  for (let next; (next = outbox.value.find(({ refused }) => !refused)); ) {
    try {
      // If it is no longer stored, another tab has sent or discarded it.
      if (!recall(keyOf(next.key))) {
        discard(next);
        continue;
      }
      const { postMessage } = await request(POST, { input: inputFor(next) });
      discard(next);
      lastSent.set(postMessage);
      reportDelivery(postMessage);
    } catch (error) {
      const { message, code, retryable } = /** @type {ApiError} */ (error);
      const refused = !retryable && code !== "UNAUTHENTICATED";
      update(next, { problem: message, refused });
      if (!refused) {
        retryTimer = setTimeout(flush, RETRY_AFTER);
        break;
      }
    }
  }
  sending = false;
}
