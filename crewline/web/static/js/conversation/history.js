import { isUnreachable, request, unreachable } from "../api/client.js";
import { followsEvents } from "../api/live.js";
import { throttled } from "../api/resource.js";
import { Cell } from "../lib/cell.js";
import { conversationKey, keepCopy, readCopy } from "../state/offline-copies.js";

const FIRST_PAGE = 60;
// A page is centred on the message at the window's edge, so half of it is new.
const NEXT_PAGE = 120;
const MOST_KEPT = 240;
const PAGE = `query ($channel: ID!, $topic: String, $around: ID, $size: Int!, $withUnread: Boolean!) {
  unread: messages(channelId: $channel, topic: $topic, fromUnread: true, first: 1) @include(if: $withUnread) {
    nodes { id position } }
  messages(channelId: $channel, topic: $topic, around: $around, first: $size) {
    pageInfo { hasNextPage hasPreviousPage } nodes { ...Message } } }`;

/** @typedef {{id: string, position: number}} Place */

/**
 * A window onto a channel, oldest first and without gaps. It is bounded, however long the channel is.
 * @extends {Cell<Message[]>}
 */
export class History extends Cell {
  hasOlder = false;
  hasNewer = false;
  /** Whether the reader is at the end, so that old messages may go to make room for new ones. */
  following = true;
  /** Where the "New" line is. It stays there while she reads. @type {Place | undefined} */
  firstUnread;
  /** The id of the message that she is at. */
  place = new Cell(/** @type {string | undefined} */ (undefined));
  /** Whether these messages are an offline copy, which may lack what has happened since. */
  isCopy = false;
  /** The id of `topic`, once it is known. Events may carry a newer name. @type {string | null} */
  topicId = null;
  /** Changes that came while a page was on its way, and so may be missing from it. @type {[Message, boolean][] | null} */
  #queuedChanges = null;
  /** @type {Promise<unknown>} */
  #reading = Promise.resolve();

  /** @param {string} channelId @param {string | null} topic */
  constructor(channelId, topic) {
    super([]);
    this.channelId = channelId;
    this.topic = topic;
  }

  /** Opens at a message, or else at the first unread one, or the end. @param {string | undefined} target @param {AbortSignal} signal */
  async start(target, signal) {
    try {
      this.firstUnread = await this.open(target, true);
      if (!target && this.firstUnread) await this.include(this.firstUnread.id);
    } catch (error) {
      if (!isUnreachable(error) || !(await this.#openCopy())) throw error;
    }
    keepCopy([this, this.place], () => this.#copy(), signal);
  }

  #copy() {
    const { channelId, topic, value: messages, hasOlder, hasNewer, following } = this;
    const place = following ? undefined : messages.find(({ id }) => id === this.place.value)?.position;
    const value = { messages, hasOlder, hasNewer, place };
    return this.isCopy ? undefined : { key: conversationKey(channelId, topic), channelId, value };
  }

  /** A topic that she read in its channel is taken from the channel's copy. */
  async #openCopy() {
    const own = await readCopy(conversationKey(this.channelId, this.topic));
    const copy = own ?? (await readCopy(conversationKey(this.channelId, null)));
    if (!copy) return false;
    const name = this.topic?.toLowerCase();
    const messages = /** @type {Message[]} */ (copy.messages).filter(
      ({ topic }) => !name || topic.name.toLowerCase() === name,
    );
    if (!own && !messages.length) return false;
    [this.value, this.hasOlder, this.hasNewer] = [messages, copy.hasOlder, copy.hasNewer];
    if (copy.place) this.place.set((messages.find(({ position }) => position >= copy.place) ?? messages.at(-1))?.id);
    return (this.isCopy = true);
  }

  /** Moves the window to a message, unless it is there already. @param {string} id */
  async include(id) {
    if (!this.value.some((message) => message.id === id)) await this.open(id);
  }

  async findFirstUnread() {
    const variables = { channel: this.channelId, topic: this.topic, size: 0, withUnread: true };
    return (await request(PAGE, variables)).unread?.nodes[0];
  }

  /** @param {Place | undefined} place */
  setFirstUnread(place) {
    this.firstUnread = place;
    this.set(this.value);
  }

  /** Shows the newest messages, or those around one. @param {string | null} around */
  async open(around = null, withUnread = false) {
    const unread = await this.#read(
      () => around,
      FIRST_PAGE,
      (page, older, newer) => {
        [this.value, this.hasOlder, this.hasNewer] = [page, older, newer];
        this.isCopy = false;
      },
      withUnread,
    );
    // Retention has removed that message.
    if (around && !this.value.length) await this.open();
    return unread;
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

  /** @param {string} id @param {Message["topic"]} topic What it is now, after a rename or a merge. */
  rename(id, topic) {
    this.set(this.value.map((message) => (message.topic.id === id ? { ...message, topic } : message)));
  }

  /** Reads the window again, where she is. */
  refresh = throttled(async () => void (await this.open(this.following ? null : this.place.value)), 0);

  /** Drops a message of another topic, which may have been moved there. Gives whether it was here. @param {Message} message */
  #drop({ id }) {
    if (!this.value.some((other) => other.id === id)) return false;
    this.value = this.value.filter((other) => other.id !== id);
    if (!this.value.length && (this.hasOlder || this.hasNewer)) {
      [this.hasOlder, this.hasNewer, this.following] = [false, false, true];
      this.refresh();
    }
    return true;
  }

  /** Shows an account's present name on what it wrote. @param {Account} account */
  renameAuthor({ id, handle, displayName }) {
    if (!this.value.some(({ author, replyTo }) => author.id === id || replyTo?.author.id === id)) return;
    /** @template {{author: Account}} Written @param {Written} written @returns {Written} */
    const named = (written) =>
      written.author.id === id ? { ...written, author: { ...written.author, handle, displayName } } : written;
    this.setSoon(
      this.value.map((message) => ({ ...named(message), replyTo: message.replyTo && named(message.replyTo) })),
    );
  }

  /** @param {Message} message @param {boolean} isNew */
  #merge(message, isNew) {
    const { topic, position } = message;
    const inTopic = this.topicId ? topic.id === this.topicId : topic.name.toLowerCase() === this.topic?.toLowerCase();
    if (this.topic && !inTopic) return this.#drop(message);
    const { id, text, author, state, blocks } = message;
    // A reply must not go on quoting what was edited away or deleted.
    const others = this.value
      .filter((other) => other.id !== id)
      .map((other) => (other.replyTo?.id === id ? { ...other, replyTo: { id, text, state, author, blocks } } : other));
    const known = others.length < this.value.length;
    const beforeWindow = this.hasOlder && message.position < this.value[0].position;
    if (!known && !this.following && others.length >= MOST_KEPT) this.hasNewer ||= isNew;
    // The window has no gaps, so an unknown message inside it has been moved here.
    const pastWindow = this.hasNewer && position > this.value[this.value.length - 1].position;
    const movedIn = !isNew && Boolean(this.topic) && !beforeWindow && !pastWindow;
    const belongs = known || (!this.isCopy && (movedIn || (isNew && !this.hasNewer && !beforeWindow)));
    this.#keepNewest(belongs ? [...others, message].sort((a, b) => a.position - b.position) : others);
    return true;
  }

  /** @param {Message[]} messages */
  #keepNewest(messages) {
    this.hasOlder ||= messages.length > MOST_KEPT;
    this.value = messages.slice(-MOST_KEPT);
  }

  /**
   * Reads pages one after another. With `withUnread`, it also gives the first unread message.
   * @param {() => string | null} around @param {number} size
   * @param {(page: Message[], older: boolean, newer: boolean) => void} take
   */
  #read(around, size, take, withUnread = false) {
    const read = async () => {
      // What is posted between this page and the first event would be a gap.
      if (!followsEvents()) throw unreachable();
      const queuedChanges = (this.#queuedChanges = /** @type {[Message, boolean][]} */ ([]));
      try {
        const { messages, unread } = await request(PAGE, {
          channel: this.channelId,
          topic: this.topic,
          around: around(),
          size,
          withUnread,
        });
        take(messages.nodes.reverse(), messages.pageInfo.hasNextPage, messages.pageInfo.hasPreviousPage);
        return unread?.nodes[0];
      } finally {
        this.#queuedChanges = null;
        for (const [message, isNew] of queuedChanges) this.#merge(message, isNew);
        this.set(this.value);
      }
    };
    return (this.#reading = this.#reading.then(read, read));
  }
}
