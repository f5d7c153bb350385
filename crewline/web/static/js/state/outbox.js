// Messages on their way. Each is stored with its idempotency key until the server has it, so neither
// a retry nor a reload loses or doubles it. All of a browser's tabs share them, and any may send one.

/** @import { Post } from "./posts.js" */
import { ApiError, request } from "../api/client.js";
import { connection, onEvent } from "../api/live.js";
import { Cell } from "../lib/cell.js";
import { randomKey } from "../lib/random-key.js";
import { keysFrom, onChangeElsewhere, recall, remember } from "../lib/storage.js";
import { reportDelivery } from "./deliveries.js";
import { inputFor, looksLike } from "./posts.js";
import { topicById, topicByName } from "./topics.js";
import { isMe, myKey } from "./viewer.js";

/**
 * @typedef {object} Unsent
 * @property {string} key
 * @property {Post} post
 * @property {number} at When she sent it.
 * @property {number} [triedAt] When a tab last tried to.
 * @property {string} [problem]
 * @property {boolean} [refused] It waits for her.
 * @property {boolean} [abandoned] No tab tried for a long while, so it may be out of date.
 * @property {boolean} [revives] She has been told that its topic is archived.
 */

const POST = `mutation ($input: PostMessageInput!) { postMessage(input: $input) { ...Message ...MessageDelivery } }`;
const FIND = `query ($key: String!) { postedMessage(idempotencyKey: $key) { ...Message ...MessageDelivery } }`;
const RETRY_AFTER = 5_000;
const ABANDONED_AFTER = 60 * 60_000;

export const outbox = new Cell(/** @type {Unsent[]} */ ([]));
export const lastSent = new Cell(/** @type {Message | null} */ (null));
/** The key of the post that seems to have come back as an event before its reply. It is hidden, but still kept. */
let arrived = "";
/** The key of the post that was sent just now, to a topic whose state the composer knew. */
let fresh = "";
let sending = false;
let retryTimer = 0;

/** @param {string} key An idempotency key. */
const keyOf = (key) => myKey(`unsent:${key}`);

const nextToSend = () => outbox.value.find(({ refused }) => !refused);

/** Those to show under a channel's messages. @param {string} channelId */
export const waitingIn = (channelId) =>
  outbox.value.filter(({ key, post, refused }) => post.channelId === channelId && (refused || key !== arrived));

export function startOutbox() {
  readStored();
  flush();
  connection.listen(() => connection.value === "live" && flush());
  onEvent(["MessagePosted"], ({ message }) => noteArrival(message));
  onChangeElsewhere(keyOf(""), () => {
    readStored();
    // The tab that wrote it goes first. If that tab closes, this one takes over.
    flushLater();
  });
}

function readStored() {
  /** @type {Unsent[]} */
  const stored = keysFrom(keyOf("")).map(recall).filter(Boolean);
  outbox.set(stored.sort((a, b) => a.at - b.at));
}

/** @param {Message} message */
function noteArrival(message) {
  const next = nextToSend();
  if (!next || !isMe(message.author) || message.id === lastSent.value?.id || !looksLike(message, next.post)) return;
  arrived = next.key;
  outbox.setSoon(outbox.value);
  if (next.problem) flush();
}

/** @param {Post} post @param {boolean} knowsTopic Whether the composer has heard from the server about its topic. */
export function send(post, knowsTopic) {
  const key = randomKey();
  const unsent = { key, post, at: Date.now() };
  remember(keyOf(key), unsent);
  if (knowsTopic && connection.value !== "offline" && !nextToSend()) fresh = key;
  outbox.set([...outbox.value, unsent]);
  flush();
}

/** @param {Unsent} unsent */
export function retry(unsent) {
  update(unsent, { problem: undefined, refused: false, abandoned: false, triedAt: Date.now() });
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

function flushLater() {
  retryTimer ||= setTimeout(() => {
    retryTimer = 0;
    flush();
  }, RETRY_AFTER);
}

/** Sends one at a time, to keep their order. */
async function flush() {
  if (sending) return;
  sending = true;
  for (let next; (next = nextToSend()); ) {
    try {
      // If it is no longer stored, another tab has sent or discarded it.
      const message = recall(keyOf(next.key)) && (await deliver(next));
      discard(next);
      if (!message) continue;
      lastSent.set(message);
      reportDelivery(message);
    } catch (error) {
      const { message, code, retryable } = /** @type {ApiError} */ (error);
      const refused = !retryable && code !== "UNAUTHENTICATED";
      update(next, { problem: message, refused });
      if (refused) continue;
      noteTry();
      flushLater();
      break;
    }
  }
  sending = false;
}

/** @param {Unsent} unsent */
const isAbandoned = ({ abandoned, triedAt, at }) => abandoned || Date.now() - (triedAt ?? at) > ABANDONED_AFTER;

/** A try counts for those behind it in the queue too. */
function noteTry() {
  for (const unsent of outbox.value)
    if (!unsent.refused) update(unsent, { abandoned: isAbandoned(unsent), triedAt: Date.now() });
}

/** Gives the stored message. @param {Unsent} unsent */
async function deliver(unsent) {
  const { key, post } = unsent;
  const find = async () => (await request(FIND, { key })).postedMessage;
  const postTo = async (/** @type {string | undefined} */ topic) =>
    (await request(POST, { input: inputFor({ ...post, topic }, key) })).postMessage;
  const isFresh = fresh === key;
  fresh = "";
  try {
    if (isFresh) return await postTo(post.topic);
    const stored = await find();
    if (stored) return stored;
    if (arrived === key) arrived = "";
    return await postTo(await topicAfterDelay(unsent));
  } catch (error) {
    // An earlier try got through after all, under the topic's old name.
    const stored = error instanceof ApiError && error.code === "ALREADY_EXISTS" && (await find());
    if (stored) return stored;
    throw error;
  }
}

/** The present name of a post's topic. Refuses if she should first say that it is still wanted. @param {Unsent} unsent */
async function topicAfterDelay(unsent) {
  const { channelId, topicId, topic: name, replyTo } = unsent.post;
  const hold = (/** @type {string} */ reason) => new ApiError("FAILED_PRECONDITION", reason);
  if (isAbandoned(unsent)) {
    const when = new Date(unsent.at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    throw hold(`You wrote it on ${when}, and it did not get through then. Retry if it still holds.`);
  }
  const topic = topicId ? await topicById(topicId) : replyTo ? null : await topicByName(channelId, name ?? "");
  if (topic?.archived && !unsent.revives) {
    update(unsent, { revives: true });
    throw hold(`The topic “${topic.name}” is archived. Retry to post there and bring it back.`);
  }
  return topic?.name ?? name;
}
