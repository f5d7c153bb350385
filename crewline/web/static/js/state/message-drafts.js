// What she has written in a channel's composer: one draft for each topic, and one for all topics.

/** @import { PostedAsk } from "./posts.js" */
/** @import { ChosenTopic } from "./topics.js" */
import { draftOf, draftsIn } from "./drafts.js";
import { isSameName, topicById } from "./topics.js";
import { moveUploads, uploadsIn } from "./uploads.js";

/** @typedef {{text: string, topic?: string, topicId?: string | null, replyTo?: string, ask?: PostedAsk}} MessageDraft */

const OF_TOPIC = "topic-";
const OF_NEW_TOPIC = "named-";

/** The name of the draft of a view. @param {Pick<ChosenTopic, "id" | "name"> | undefined} topic Undefined for all topics. */
export function placeOf(topic) {
  if (!topic) return "message";
  return topic.id ? OF_TOPIC + topic.id : OF_NEW_TOPIC + encodeURIComponent(topic.name.toLowerCase());
}

/** The places that hold text or files. @param {string} channelId */
export const placesWithDrafts = (channelId) =>
  new Set([...draftsIn(channelId, ""), ...uploadsIn(channelId).map(({ place }) => place)]);

/** @param {MessageDraft} one @param {MessageDraft} other */
const isSameAsk = (one, other) => JSON.stringify(one.ask) === JSON.stringify(other.ask);

/** Whether a draft holds all of another. @param {MessageDraft} whole @param {MessageDraft} part */
export const holdsDraft = (whole, part) => whole.text.startsWith(part.text) && (!part.ask || isSameAsk(whole, part));

/** One draft with all that two hold. A message takes one ask, so a second is kept as text. @param {MessageDraft} first @param {MessageDraft} second */
export function joinDrafts(first, second) {
  // Two tabs may bring the same draft along.
  const spare =
    first.ask && second.ask && !isSameAsk(first, second) ? [second.ask.question, ...second.ask.options] : [];
  const text = [...new Set([first.text, second.text]), ...spare].filter(Boolean).join("\n");
  return { ...second, ...first, text, ask: first.ask ?? second.ask };
}

/** Brings along the drafts of topics that were merged, or first used, while she was elsewhere. @param {string} channelId @param {Topic[]} active */
export async function gatherDrafts(channelId, active) {
  /** @param {string} place */
  function topicOf(place) {
    if (place.startsWith(OF_NEW_TOPIC))
      return active.find(({ name }) => isSameName(name, decodeURIComponent(place.slice(OF_NEW_TOPIC.length))));
    if (!place.startsWith(OF_TOPIC) || active.some((topic) => placeOf(topic) === place)) return null;
    // If this fails, the draft stays where it is until the next visit.
    return topicById(place.slice(OF_TOPIC.length)).catch(() => null);
  }
  for (const from of placesWithDrafts(channelId)) {
    const topic = await topicOf(from);
    if (!topic || placeOf(topic) === from) continue;
    const [source, target] = [draftOf(channelId, from), draftOf(channelId, placeOf(topic))];
    if (source.read()) target.write(joinDrafts(target.read() ?? { text: "" }, source.read()));
    source.write(null);
    moveUploads(channelId, from, placeOf(topic));
  }
}
