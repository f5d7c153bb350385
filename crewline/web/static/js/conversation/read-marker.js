// Tells the server what she has read, and what she wants unread again.

/** @import { History } from "./history.js" */
import { ApiError, request } from "../api/client.js";
import { throttled } from "../api/resource.js";
import { toast } from "../ui/toast.js";

const SEEN = "mutation ($channel: ID!, $ids: [ID!]!) { markSeen(channelId: $channel, messageIds: $ids) { id } }";
const READ = "mutation ($id: ID!, $allTopics: Boolean!) { markRead(messageId: $id, allTopics: $allTopics) { id } }";
const UNREAD = "mutation ($id: ID!, $allTopics: Boolean!) { markUnread(messageId: $id, allTopics: $allTopics) { id } }";
const NEWEST =
  "query ($id: ID!, $topic: String) { messages(channelId: $id, topic: $topic, first: 1) { nodes { id } } }";
const BETWEEN_MARKS = 500;
const MOST_A_REQUEST = 200;

/** That of the conversation on the screen. @type {ReadMarker | undefined} */
let current;

/** Makes a message of the open conversation unread, with all after it. @param {Message} message */
export const markUnread = (message) => current?.markUnread(message);

export class ReadMarker {
  /** After she has marked messages unread, having them on the screen does not read them. */
  paused = false;
  /** @type {Set<string>} */
  #unsent = new Set();
  /** @type {Promise<unknown>} */
  #sending = Promise.resolve();
  #sendSoon = throttled(() => this.#send(), BETWEEN_MARKS);
  #history;

  /** @param {History} history */
  constructor(history) {
    this.#history = history;
    current = this;
  }

  /** @param {Message} message */
  see({ id }) {
    if (this.paused) return;
    this.#unsent.add(id);
    // The others that she sees at the same look go in the same request.
    if (this.#unsent.size === 1) queueMicrotask(this.#sendSoon);
  }

  async markAllRead() {
    const { channelId, topic } = this.#history;
    const [newest] = (await request(NEWEST, { id: channelId, topic })).messages.nodes;
    if (newest) await request(READ, { id: newest.id, allTopics: !topic });
    this.paused = false;
    this.#history.setFirstUnread(undefined);
  }

  /** @param {Message} message */
  async markUnread(message) {
    const wasPaused = this.paused;
    this.paused = true;
    try {
      // What is on its way must not undo this.
      await this.#sending;
      await this.#send();
      await request(UNREAD, { id: message.id, allTopics: !this.#history.topic });
    } catch (error) {
      this.paused = wasPaused;
      throw error;
    }
    this.#history.setFirstUnread(message);
    toast("Marked unread from here");
  }

  async #send() {
    while (this.#unsent.size) {
      const ids = [...this.#unsent].slice(0, MOST_A_REQUEST);
      const sent = request(SEEN, { channel: this.#history.channelId, ids });
      this.#sending = sent.catch(() => {});
      // Any other refusal means that the messages, or her access, are gone.
      await sent.catch((error) => {
        if (error instanceof ApiError && error.retryable) throw error;
      });
      for (const id of ids) this.#unsent.delete(id);
    }
  }
}
