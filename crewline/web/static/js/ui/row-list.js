// A steady list of cards under headings. A long section shows its first rows until she asks for all.

import { button } from "./controls.js";
import { goneCard, sectionHead } from "./page.js";
import { steadyList } from "./steady-list.js";

/**
 * `data` is all that `draw` depends on, and `ending` is said in the row's place once it is gone.
 * @typedef {{id: string, heading?: boolean, data?: unknown, draw: () => HTMLElement, ending?: string}} ListRow
 */

/** @param {HTMLElement} scroller @param {() => void} draw Calls `show`. @param {AbortSignal} signal */
export function rowList(scroller, draw, signal) {
  /** By section title. @type {Set<string>} */
  const unfolded = new Set();
  /** By section title, the rows that are left out but have not ended. @type {Map<string, ListRow[]>} */
  const foldedAway = new Map();
  const list = steadyList(
    scroller,
    {
      draw: (/** @type {ListRow} */ row) => row.draw(),
      whenGone: (row) =>
        [...foldedAway.values()].flat().find(({ id }) => id === row.id) ??
        (row.ending ? { id: row.id, draw: goneCard.bind(null, row.ending) } : row),
      onlyNearMouse: true,
    },
    signal,
  );

  /** For a change that she asked for. */
  function drawAfresh() {
    draw();
    list.tidy();
  }

  return {
    ...list,
    drawAfresh,

    /**
     * A heading and its rows, or nothing if there are none.
     * @param {string} title @param {ListRow[]} rows @param {number} atFirst How many show until she asks for all.
     * @param {string} [count] What stands beside the title.
     * @returns {ListRow[]}
     */
    section(title, rows, atFirst, count) {
      const shown = unfolded.has(title) ? rows : rows.slice(0, atFirst);
      foldedAway.set(title, rows.slice(shown.length));
      if (!rows.length) return [];
      function toggle() {
        if (!unfolded.delete(title)) unfolded.add(title);
        drawAfresh();
      }
      const label = rows.length > atFirst && (unfolded.has(title) ? "Show fewer" : `Show all ${rows.length}`);
      const head = () =>
        sectionHead(count ? `${title} · ${count}` : title, label && button(label, toggle, "text-button unfold"));
      return [{ id: title, heading: true, data: [label, count], draw: head }, ...shown];
    },
  };
}
