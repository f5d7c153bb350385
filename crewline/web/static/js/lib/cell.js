/**
 * A value that can be watched.
 * @template T
 */
export class Cell {
  #changes = new EventTarget();
  #frame = 0;

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    this.#changes.dispatchEvent(new Event("change"));
  }

  /** Tells the listeners at the next frame, so that a burst is drawn once. @param {T} value */
  setSoon(value) {
    this.value = value;
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.set(this.value));
  }

  /** @param {() => void} listener @param {AbortSignal} [signal] */
  listen(listener, signal) {
    this.#changes.addEventListener("change", listener, { signal });
  }
}

/**
 * Runs `draw` now and after each change.
 * @param {Pick<Cell<unknown>, "listen">[]} cells @param {() => void} draw @param {AbortSignal} [signal]
 */
export function watch(cells, draw, signal) {
  for (const cell of cells) cell.listen(draw, signal);
  draw();
}
