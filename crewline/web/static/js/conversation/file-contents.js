// The text of files and documents. It can be large, so messages come without it and it is fetched when shown.

import { request } from "../api/client.js";

const CONTENTS = `query ($id: ID!, $limit: Int!) {
  message(id: $id) { blocks { __typename ... on FileBlock { content(limit: $limit) html } } } }`;
const MESSAGES_CACHED = 40;

/** @typedef {{content: string, html: string | null, open: boolean, linesShown?: number}} LoadedFile */

/**
 * By message id, then by block index. Files never change, and with `open` kept here,
 * a message that is drawn again keeps its height.
 * @type {Map<string, (LoadedFile | null)[]>}
 */
const cache = new Map();

/** @param {Message} message @param {FileBlock} block */
export const cachedFile = (message, block) => cache.get(message.id)?.[message.blocks.indexOf(block)] ?? null;

/** @param {Message} message @param {FileBlock} block */
export async function loadFile(message, block) {
  if (!cache.has(message.id)) await loadAll(message);
  const file = cachedFile(message, block);
  if (!file) throw new Error("This message was deleted, or you have left its channel.");
  return file;
}

/** @param {Message} message */
async function loadAll({ id, blocks }) {
  const limit = Math.max(...blocks.map((block) => (block.__typename === "FileBlock" ? block.length : 0)));
  const { message } = await request(CONTENTS, { id, limit });
  if (!message || cache.has(id)) return;
  cache.set(
    id,
    message.blocks.map((block) => (block.__typename === "FileBlock" ? { ...block, open: false } : null)),
  );
  const closed = [...cache].filter(([key, files]) => key !== id && !files.some((file) => file?.open));
  for (const [key] of closed.slice(0, -MESSAGES_CACHED)) cache.delete(key);
}

/** Lets a view act on text that arrived after it drew the message, as search does to mark words. @param {Element} element */
export const announceLoaded = (element) => element.dispatchEvent(new Event("fileloaded", { bubbles: true }));
