import { request } from "../api/client.js";
import { Cell } from "../lib/cell.js";

const FIRST_PAGE = 60;
// A page is centred on the message at the window's edge, so half of it is new.
const NEXT_PAGE = 120;
const MOST_KEPT = 240;
const PAGE = `query ($channel: ID!, $topic: String, $around: ID, $size: Int!) {
  messages(channelId: $channel, topic: $topic, around: $around, first: $size) {
    pageInfo { hasNextPage hasPreviousPage } nodes { ...Message } } }`;

/**
 * A window onto a channel, oldest first and without gaps. It is bounded, however long the channel is.
 * @extends {Cell<Message[]>}
 */
export class History extends Cell {
  hasOlder = false;
  hasNewer = false;
  /** Whether the reader is at the end, so that old messages may go to make room for new ones. */
  following = true;
  /** Changes that came while a page was on its way, and so may be missing from it. @type {[Message, boolean][] | null} */
  #queuedChanges = null;
  #reading = Promise.resolve();

  /** @param {string} channelId @param {string | null} topic */
  constructor(channelId, topic) {
    super([]);
    this.channelId = channelId;
    this.topic = topic;
  }

  /** Shows the newest messages, or those around one. @param {string | null} around */
  open(around = null) {
    return this.#read(
      () => around,
      FIRST_PAGE,
      (page, older, newer) => {
        [this.value, this.hasOlder, this.hasNewer] = [page, older, newer];
      },
    );
  }

  older() {
    return this.#read(
      () => this.value[0].id,
      NEXT_PAGE,
      (page, older) => {
        const all = [...page.filter(({ position }) => position < this.value[0].position), ...this.value];
        this.hasOlder = older;
        this.hasNewer ||= all.length > MOST_KEPT;
        this.value = all.slice(0, MOST_KEPT);
      },
    );
  }

  newer() {
    const last = () => this.value[this.value.length - 1];
    return this.#read(
      () => last().id,
      NEXT_PAGE,
      (page, _, newer) => {
        this.hasNewer = newer;
        this.#keepNewest([...this.value, ...page.filter(({ position }) => position > last().position)]);
      },
    );
  }

  /** @param {Message} message @param {boolean} isNew */
  apply(message, isNew) {
    if (message.channelId !== this.channelId) return;
    if (this.#queuedChanges) this.#queuedChanges.push([message, isNew]);
    else if (this.#merge(message, isNew)) this.setSoon(this.value);
  }

  /** @param {Message["topic"]} topic */
  rename(topic) {
    if (this.topic && this.value[0]?.topic.id === topic.id) this.topic = topic.name;
    this.set(this.value.map((message) => (message.topic.id === topic.id ? { ...message, topic } : message)));
  }

  /** @param {Message} message @param {boolean} isNew */
  #merge(message, isNew) {
    if (this.topic && message.topic.name.toLowerCase() !== this.topic.toLowerCase()) return false;
    const { id, text, author, state, blocks } = message;
    // A reply must not go on quoting what was edited away or deleted.
    const others = this.value
      .filter((other) => other.id !== id)
      .map((other) => (other.replyTo?.id === id ? { ...other, replyTo: { id, text, state, author, blocks } } : other));
    const known = others.length < this.value.length;
    const beforeWindow = this.hasOlder && message.position < this.value[0].position;
    if (!known && !this.following && others.length >= MOST_KEPT) this.hasNewer ||= isNew;
    const belongs = known || (isNew && !this.hasNewer && !beforeWindow);
    this.#keepNewest(belongs ? [...others, message].sort((a, b) => a.position - b.position) : others);
    return true;
  }

  /** @param {Message[]} messages */
  #keepNewest(messages) {
    this.hasOlder ||= messages.length > MOST_KEPT;
    this.value = messages.slice(-MOST_KEPT);
  }

  /**
   * Reads pages one after another.
   * @param {() => string | null} around @param {number} size
   * @param {(page: Message[], older: boolean, newer: boolean) => void} take
   */
  #read(around, size, take) {
    const read = async () => {
      const queuedChanges = (this.#queuedChanges = /** @type {[Message, boolean][]} */ ([]));
      try {
        const { messages } = await request(PAGE, {
          channel: this.channelId,
          topic: this.topic,
          around: around(),
          size,
        });
        take(messages.nodes.reverse(), messages.pageInfo.hasNextPage, messages.pageInfo.hasPreviousPage);
      } finally {
        this.#queuedChanges = null;
        for (const [message, isNew] of queuedChanges) this.#merge(message, isNew);
        this.set(this.value);
      }
    };
    return (this.#reading = this.#reading.then(read, read));
  }
}
