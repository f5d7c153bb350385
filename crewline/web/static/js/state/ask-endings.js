// How asks have ended since the page was opened. An ask leaves `asks` then, but its card stays.

import { request } from "../api/client.js";
import { onEvent } from "../api/live.js";
import { Cell } from "../lib/cell.js";
import { asks } from "./attention.js";

/** By id. Null stands for an ask that the viewer can no longer see. */
export const endings = new Cell(/** @type {Map<string, Ask | null>} */ (new Map()));

/** @param {string} id @param {Ask | null} ask */
export function noteEnding(id, ask) {
  if (ask?.state !== "PENDING") endings.set(endings.value.set(id, ask));
}

/** @param {string} id */
export async function lookUpEnding(id) {
  noteEnding(id, (await request(`query ($id: ID!) { ask(id: $id) { ...Ask } }`, { id })).ask);
}

onEvent(["MessageUpdated"], ({ message }) => {
  for (const block of message.blocks) if (block.__typename === "Ask") noteEnding(block.id, block);
  if (message.state !== "DELETED") return;
  // A tombstone has no blocks, and deleting cancels even an ask that was answered.
  for (const ask of [...asks.value, ...endings.value.values()]) {
    if (ask?.messageId !== message.id) continue;
    noteEnding(ask.id, { ...ask, state: "CANCELLED", cancelReason: "MESSAGE_DELETED", questions: [] });
  }
});

/** @type {string[]} */
let listed = [];
asks.listen(() => {
  const before = listed;
  listed = asks.value.map(({ id }) => id);
  // She may be back in a channel that she had left.
  for (const id of listed) if (endings.value.get(id) === null) endings.value.delete(id);
  // If the lookup fails, the ask's event brings the ending after reconnecting.
  for (const id of before) if (!listed.includes(id) && !endings.value.has(id)) lookUpEnding(id).catch(() => {});
});
