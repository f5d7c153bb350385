// Unsent text. It survives a reload, and is dropped when the viewer leaves its channel.

import { watch } from "../lib/cell.js";
import { forget, recall, remember } from "../lib/storage.js";
import { channelById, channels } from "./directory.js";
import { myKey } from "./viewer.js";

/** @param {string} channelId @param {string} what "message", or an ask's id. */
export function draftOf(channelId, what) {
  const key = myKey(`draft:${channelId}:${what}`);
  return { read: () => recall(key), write: (/** @type {unknown} */ value) => remember(key, value) };
}

export function startDrafts() {
  const start = myKey("draft:");
  const dropLeft = () => forget(start, (rest) => !channelById(rest.split(":")[0])?.joined);
  watch([channels], dropLeft);
}
