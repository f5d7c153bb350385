/** @import { EventKind } from "./live.js" */
import { Cell } from "../lib/cell.js";
import { pause } from "../lib/time.js";
import { ApiError, isUnreachable } from "./client.js";
import { onEvent } from "./live.js";

const BETWEEN_READS = 250;
const AFTER_FAILURE = 2_000;

/**
 * Gives a function that has `action` run at once, or once more after the run under way.
 * While calls keep coming, the pause between runs doubles up to `longestPause`.
 * @param {() => Promise<void>} action @param {number} longestPause @param {AbortSignal} [signal]
 */
export function throttled(action, longestPause, signal) {
  let stale = false;
  let busy = false;
  return async () => {
    stale = true;
    if (busy) return;
    busy = true;
    for (let wait = BETWEEN_READS; stale && !signal?.aborted; wait = Math.min(2 * wait, longestPause)) {
      stale = false;
      try {
        await action();
        await pause(wait);
      } catch (error) {
        // The sign-in has ended, and the page is already reloading.
        if (error instanceof ApiError && error.code === "UNAUTHENTICATED") return;
        if (error instanceof ApiError && error.retryable) stale = true;
        else reportError(error);
        await pause(AFTER_FAILURE);
      }
    }
    busy = false;
  };
}

/**
 * Something read from the server. Events change it, or have it read again.
 * @template T
 * @extends {Cell<T>}
 */
export class Resource extends Cell {
  #reads = 0;
  #shown = 0;
  /** For each read under way, the changes that its reply may lack. @type {Set<((value: T) => T)[]>} */
  #missed = new Set();
  #read;
  #announce = throttled(async () => this.set(this.value), BETWEEN_READS);

  /**
   * @param {T} empty
   * @param {(startup?: Startup) => Promise<NoInfer<T>>} read
   * @param {EventKind[]} eventKinds Those that have it read again.
   * @param {AbortSignal} [signal]
   * @param {number} [longestPause] Between reads, in a run of such events.
   */
  constructor(empty, read, eventKinds, signal, longestPause = BETWEEN_READS) {
    super(empty);
    this.#read = read;
    /** Reads it soon: a burst of calls costs a few requests a second at most. */
    this.invalidate = throttled(() => this.load(), longestPause, signal);
    onEvent(eventKinds, () => this.invalidate(), signal);
  }

  /**
   * Reads it now. Of reads that overlap, the one that began last is kept.
   * @param {Promise<Startup>} [startup] A request under way that holds it.
   */
  async load(startup) {
    const number = ++this.#reads;
    /** @type {((value: T) => T)[]} */
    const missed = [];
    this.#missed.add(missed);
    try {
      const read = await this.#read(startup && (await startup));
      if (number < this.#shown) return;
      this.#shown = number;
      this.set(missed.reduce((value, change) => change(value), read));
    } finally {
      this.#missed.delete(missed);
    }
  }

  /** As `load`, but if the server cannot be reached it settles all the same, and keeps trying. */
  async loadWhenPossible() {
    await this.load().catch((error) => {
      if (!isUnreachable(error)) throw error;
      this.invalidate();
    });
  }

  /** Applies what an event says. @param {(value: T) => T} change It must do no harm to a value that has it already. */
  update(change) {
    for (const missed of this.#missed) missed.push(change);
    this.value = change(this.value);
    this.#announce();
  }
}
