// Finding a channel's topics, and following one as others rename, merge or archive it.

import { request } from "../api/client.js";
import { connection, onEvent, onMessage } from "../api/live.js";
import { Resource } from "../api/resource.js";
import { Cell } from "../lib/cell.js";

export const DEFAULT_TOPIC = "general";

/** `id` is null for a name that is not known to be a topic's. @typedef {{id: string | null, name: string, archived: boolean}} ChosenTopic */

/** @param {string} name */
export const nameOrDefault = (name) => name.trim() || DEFAULT_TOPIC;

/** @param {string} one @param {string} other */
export const isSameName = (one, other) => nameOrDefault(one).toLowerCase() === nameOrDefault(other).toLowerCase();

/** A channel's most recently active topics, without the archived ones. @param {string} id */
export async function activeTopics(id) {
  const document = "query ($id: ID!) { topics(channelId: $id, first: 100) { nodes { ...Topic } } }";
  return (await request(document, { id })).topics.nodes;
}

/** @param {string} id @param {AbortSignal} signal */
export function topicsOf(id, signal) {
  const empty = /** @type {Topic[]} */ ([]);
  const topics = new Resource(empty, () => activeTopics(id), ["TopicChanged", "InboxChanged"], signal);
  onMessage((message, isNew) => {
    if (message.channelId === id && (isNew || message.state === "DELETED")) topics.invalidate();
  }, signal);
  return topics;
}

/** The topic as it is now, or the one that it was merged into. @param {string} id */
export async function topicById(id) {
  const { topic } = await request(
    "query ($id: ID!) { topic(id: $id) { ...TopicState mergedInto { ...TopicState } } }",
    {
      id,
    },
  );
  return topic?.mergedInto ?? topic;
}

/** @param {string} channelId @param {string} name @returns {Promise<TopicState | undefined>} */
export async function topicByName(channelId, name) {
  const document = `query ($channelId: ID!, $name: String) {
    topics(channelId: $channelId, name: $name, includeArchived: true, first: 1) { nodes { ...TopicState } } }`;
  return (await request(document, { channelId, name: nameOrDefault(name) })).topics.nodes[0];
}

/**
 * A topic that she has chosen. Once its id is known, it stays the same topic whatever it is called.
 * @extends {Cell<ChosenTopic>}
 */
export class FollowedTopic extends Cell {
  /** False while the server has yet to say which topic the name means. */
  settled = true;
  #channelId;
  #active;

  /** @param {string} channelId @param {Cell<Topic[]>} active @param {AbortSignal} signal */
  constructor(channelId, active, signal) {
    super({ id: null, name: "", archived: false });
    this.#channelId = channelId;
    this.#active = active;
    connection.listen(() => !this.settled && connection.value === "live" && this.choose(this.value), signal);
    /** Whether her new name has just become a topic's. @param {string} inChannel @param {string} name */
    const isMade = (inChannel, name) => !this.value.id && inChannel === channelId && isSameName(name, this.value.name);
    onEvent(
      ["TopicChanged"],
      ({ topic }) => {
        if (topic.id === this.value.id) this.#settle(topic.mergedInto ?? topic);
        else if (!topic.mergedInto && isMade(topic.channelId, topic.name))
          this.#settle({ ...topic, name: this.value.name });
      },
      signal,
    );
    onMessage((message, isNew) => {
      if (isNew && isMade(message.channelId, message.topic.name))
        this.#settle({ ...this.value, id: message.topic.id, archived: false });
    }, signal);
  }

  /** By id if there is one. A name stays as she typed it. @param {{id?: string | null, name: string}} topic */
  async choose({ id = null, name }) {
    /** @param {{id: string, name: string}} found */
    const nameFor = (found) => (id && !isSameName(found.name, name) ? found.name : name);
    const active = this.#active.value.find((one) => (id ? one.id === id : isSameName(one.name, name)));
    if (active) return this.#settle({ id: active.id, name: nameFor(active), archived: false });
    const chosen = { id, name, archived: false };
    this.settled = false;
    this.set(chosen);
    try {
      const found = await (id ? topicById(id) : topicByName(this.#channelId, name));
      if (this.value === chosen) this.#settle(found ? { ...found, name: nameFor(found) } : chosen);
    } catch {
      // It stays unsettled, so the outbox asks again before it posts there.
    }
  }

  /** @param {ChosenTopic} topic */
  #settle({ id, name, archived }) {
    this.settled = true;
    this.set({ id, name, archived });
  }
}
