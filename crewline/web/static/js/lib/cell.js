/**
 * A value that can be watched.
 * @template T
 */
export class Cell {
  #changes = new EventTarget();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    this.#changes.dispatchEvent(new Event("change"));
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
