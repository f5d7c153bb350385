// The text so far of each message that is being streamed. Pieces change only this, so they redraw no list.

import { request } from "../api/client.js";
import { onEvent } from "../api/live.js";
import { throttled } from "../api/resource.js";
import { Cell } from "../lib/cell.js";

const TEXT = "query ($id: ID!) { message(id: $id) { text } }";
const LONGEST_PAUSE = 1_000;

/** @typedef {{points: string[], channelId: string, readAgain?: () => void}} Stream Its text is kept as code points. */

/** By message id. */
export const streams = new Cell(/** @type {Map<string, Stream>} */ (new Map()));

/** Undefined unless the subscription is delivering that message. @param {string} id */
export const streamedText = (id) => streams.value.get(id)?.points.join("");

onEvent(["MessagePosted", "MessageUpdated"], ({ message: { id, channelId, state, text } }) => {
  if (state === "STREAMING") streams.setSoon(streams.value.set(id, { points: [...text], channelId }));
  else streams.value.delete(id);
});

onEvent(["MessageGrew"], ({ messageId, channelId, at, text }) => {
  const stream = streams.value.get(messageId) ?? { points: [], channelId };
  if (at <= stream.points.length) stream.points = [...stream.points.slice(0, at), ...text];
  else (stream.readAgain ??= throttled(() => readText(messageId, stream), LONGEST_PAUSE))();
  streams.setSoon(streams.value.set(messageId, stream));
});

onEvent(["ChannelLeft"], ({ channelId }) => {
  for (const [id, stream] of streams.value) if (stream.channelId === channelId) streams.value.delete(id);
});

/** After a gap between pieces. @param {string} id @param {Stream} stream */
async function readText(id, stream) {
  const { message } = await request(TEXT, { id });
  const points = [...(message?.text ?? "")];
  if (points.length > stream.points.length) stream.points = points;
  streams.setSoon(streams.value);
}
