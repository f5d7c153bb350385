// Unsent text. It survives a reload, and is dropped when the viewer leaves its channel.

import { watch } from "../lib/cell.js";
import { forget, keysFrom, onChangeElsewhere, recall, remember } from "../lib/storage.js";
import { channelById, channels } from "./directory.js";
import { myKey } from "./viewer.js";

/** @param {string} channelId @param {string} what An ask's id, or a name that does not begin with a digit. */
export function draftOf(channelId, what) {
  const key = myKey(`draft:${channelId}:${what}`);
  return { read: () => recall(key), write: (/** @type {unknown} */ value) => remember(key, value) };
}

/** The `what` of each of a channel's drafts that begins with `prefix`. @param {string} channelId @param {string} prefix */
export function draftsIn(channelId, prefix) {
  const start = myKey(`draft:${channelId}:`);
  return keysFrom(start + prefix).map((key) => key.slice(start.length));
}

/** @param {string} channelId @param {(what: string, forgotten: any) => void} listener @param {AbortSignal} signal */
export const onDraftElsewhere = (channelId, listener, signal) =>
  onChangeElsewhere(myKey(`draft:${channelId}:`), listener, signal);

export function startDrafts() {
  const start = myKey("draft:");
  const dropLeft = () => forget(start, (rest) => !channelById(rest.split(":")[0])?.joined);
  watch([channels], dropLeft);
}
