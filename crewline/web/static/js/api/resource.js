/** @import { EventKind } from "./live.js" */
import { Cell } from "../lib/cell.js";
import { pause } from "../lib/time.js";
import { ApiError } from "./client.js";
import { onEvent } from "./live.js";

const BETWEEN_READS = 250;
const AFTER_FAILURE = 2_000;

/**
 * Something read from the server, and read again when an event may have changed it.
 * @template T
 * @extends {Cell<T>}
 */
export class Resource extends Cell {
  #stale = false;
  #busy = false;
  #reads = 0;
  #shown = 0;
  #read;
  #signal;

  /** @param {T} empty @param {() => Promise<NoInfer<T>>} read @param {EventKind[]} eventKinds @param {AbortSignal} [signal] */
  constructor(empty, read, eventKinds, signal) {
    super(empty);
    this.#read = read;
    this.#signal = signal;
    onEvent(eventKinds, () => this.invalidate(), signal);
  }

  /** Reads it now. Of reads that overlap, the one that began last is kept. */
  async load() {
    const number = ++this.#reads;
    const value = await this.#read();
    if (number < this.#shown) return;
    this.#shown = number;
    this.set(value);
  }

  /** Reads it soon: a burst of calls costs a few requests a second at most. */
  async invalidate() {
    this.#stale = true;
    if (this.#busy) return;
    this.#busy = true;
    while (this.#stale && !this.#signal?.aborted) {
      this.#stale = false;
      try {
        await this.load();
        await pause(BETWEEN_READS);
      } catch (error) {
        if (error instanceof ApiError && error.retryable) this.#stale = true;
        else reportError(error);
        await pause(AFTER_FAILURE);
      }
    }
    this.#busy = false;
  }
}
