// Copies of what she last read, shown only while the server cannot be reached.
// A copy goes when its sign-in ends, when she leaves its channel, and when it is old.

/** @import { Cell } from "../lib/cell.js" */
import { token } from "../api/client.js";
import { onEvent } from "../api/live.js";
import { throttled } from "../api/resource.js";
import { watch } from "../lib/cell.js";
import { keysStarting, resultOf, withRecords } from "../lib/device-store.js";
import { channelById, channels } from "./directory.js";

const KEPT_FOR = 3 * 24 * 60 * 60_000;
const MOST_CONVERSATIONS = 20;
const BETWEEN_WRITES = 1_000;

/** @typedef {{key: string, owner: string, at: number, channelId?: string, value: any}} Copy */

/** Tells sign-ins and versions of the page apart, without storing the token again. */
const currentOwner = () => `${token()?.slice(-8)} ${document.documentElement.dataset.version}`;
/** Nothing is written while it is empty. */
let owner = "";

/** @param {Copy} copy */
const isCurrent = (copy) => copy.owner === currentOwner() && Date.now() - copy.at < KEPT_FOR;
/** @param {string | undefined} channelId */
const mayKeep = (channelId) => !channelId || channelById(channelId)?.joined;

/** @param {string} channelId @param {string | null} topic */
export const conversationKey = (channelId, topic) => `channel:${channelId}:${topic?.toLowerCase() ?? ""}`;

/** @param {string} key */
export async function readCopy(key) {
  /** @type {Copy | undefined} */
  const copy = await withRecords((records) => resultOf(records.get(key)));
  return copy && isCurrent(copy) ? copy.value : undefined;
}

/**
 * Writes a copy now, after each change of `cells`, and a last time at `signal`.
 * @param {Pick<Cell<unknown>, "listen">[]} cells
 * @param {() => {key: string, channelId?: string, value: unknown} | undefined} describe @param {AbortSignal} [signal]
 */
export function keepCopy(cells, describe, signal) {
  const write = () =>
    withRecords((records) => {
      const copy = describe();
      if (copy && owner === currentOwner() && mayKeep(copy.channelId)) records.put({ ...copy, owner, at: Date.now() });
    });
  watch(cells, throttled(write, BETWEEN_WRITES, signal), signal);
  signal?.addEventListener("abort", () => write().then(prune));
}

export function forgetCopies() {
  owner = "";
  return withRecords((records) => void records.clear());
}

const prune = () =>
  withRecords(async (records) => {
    /** @type {Copy[]} */
    const copies = await resultOf(records.getAll());
    let conversations = 0;
    for (const copy of copies.sort((a, b) => b.at - a.at)) {
      const wanted = isCurrent(copy) && mayKeep(copy.channelId);
      if (!wanted || (copy.channelId && ++conversations > MOST_CONVERSATIONS)) records.delete(copy.key);
    }
  });

/** Text that was deleted or edited away must not live on here, nor in a reply's quotation. @param {Message} message */
const updateMessage = (message) =>
  withRecords(async (records) => {
    for (const copy of await resultOf(records.getAll(keysStarting(conversationKey(message.channelId, null))))) {
      /** @type {Message[]} */
      const messages = copy.value.messages;
      if (!messages.some(({ id, replyTo }) => id === message.id || replyTo?.id === message.id)) continue;
      copy.value.messages = messages.map((kept) =>
        kept.id === message.id ? message : kept.replyTo?.id === message.id ? { ...kept, replyTo: message } : kept,
      );
      records.put(copy);
    }
  });

/** Call it once the channels are loaded. */
export function startCopies() {
  owner = currentOwner();
  watch([channels], throttled(prune, BETWEEN_WRITES));
  onEvent(["MessageUpdated"], ({ message }) => updateMessage(message));
  onEvent(["ChannelLeft"], ({ channelId }) =>
    withRecords((records) => void records.delete(keysStarting(conversationKey(channelId, null)))),
  );
}
