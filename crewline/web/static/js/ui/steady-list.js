// A scrolling list in which nothing that the user did not cause moves a control on the screen.
//
// Each row sits in a slot whose height only this module sets, so content that changes or loads late
// moves nothing by itself. The rows from the first to the last control on the screen are *held*:
//   - a held row that is gone keeps its slot, and says how it ended;
//   - one that shrinks keeps its height, and one that grows is cut, with a button to show it all;
//   - a row that belongs among them goes below them instead;
//   - what changes above them is made up for by scrolling.
// Her own tap or typing adds to its row only the height that it causes itself.
// All that is put right when the rows are off the screen, the page is hidden, or she asks for it.

import { h, redraw, sync } from "../lib/dom.js";
import { button } from "./controls.js";
import { scrollAnchor } from "./scroll-anchor.js";
import { FOLDS } from "./tap-guard.js";

/** A row that changes this soon after she folded or unfolded something in it does so because of that. */
const UNFOLDING = 400;
const MOUSE_AT_REST = 10_000;
/** For this long after the mouse has moved, it may be on its way to a row's toolbar. */
const AIMING = 1_000;
/** A touch screen has no hover to say where a tap will land, so all visible rows are held. */
const touchScreen = matchMedia("(any-pointer: coarse), (max-width: 760px)");

/** Gives its row the height that it needs, because she asked to see more. @param {Element} element */
export const showRowWhole = (element) => element.dispatchEvent(new Event("showwhole", { bubbles: true }));

/**
 * @template Item
 * @typedef {object} Row
 * @property {Item} item
 * @property {HTMLElement} slot
 * @property {HTMLElement} content
 * @property {number} [height] The slot's.
 * @property {number} unfoldedAt
 * @property {number} grownByInput Since its height was last set.
 * @property {boolean} [hadControls] Its controls may be gone, but the user may still be aiming at them.
 * @property {boolean} [gone]
 */

/**
 * @template {{id: string, heading?: unknown}} Item An item with a `heading` is left out while it cannot be in its place.
 * @param {HTMLElement} scroller The list's element goes somewhere inside it.
 * @param {object} options
 * @param {(item: Item) => HTMLElement} options.draw
 * @param {(item: Item) => unknown} [options.dependsOn] What `draw` depends on, if not the whole item.
 * @param {(item: Item) => Item | undefined} [options.whenGone] What stands in for an item that is gone.
 * @param {string} [options.controls] Selects what must stay still. Without it, every row must.
 * @param {string} [options.landmark] Selects the part of a row that is kept in place, if not its top.
 * @param {string} [options.toolbar] Selects controls that show while the mouse is over their row.
 * @param {boolean} [options.onlyNearMouse] With a mouse, hold rows only while it is moving over them.
 * @param {{follows: () => boolean, settled: (followed: boolean) => void}} [options.log] For a list that
 *   grows at both ends, and stays scrolled to its end while `follows` and no control is on the screen.
 * @param {AbortSignal} [signal]
 */
export function steadyList(scroller, options, signal) {
  const { draw, dependsOn, whenGone, controls, landmark, toolbar, onlyNearMouse, log } = options;
  const element = h("div", "steady-list");
  const tidyButton = button("Tidy up", tidy, "button quiet tidy", { title: "Clear what has ended, and sort the rest" });
  const anchor = scrollAnchor(scroller);
  /** In the order shown. @type {Row<Item>[]} */
  let rows = [];
  /** @type {Item[]} */
  let items = [];
  let mouseTimer = 0;
  /** Its last move. `:hover` would not do, since it is lost for a moment when a row is drawn again. */
  let mouse = { at: -Infinity, slot: /** @type {Element | null} */ (null), isOnToolbar: false };
  const resizes = new ResizeObserver(() => steadily());

  /** @param {Item} item */
  function newRow(item) {
    const content = h("div", "slot-content");
    const showAll = button("Show all", () => steadily(), "show-all");
    /** @type {Row<Item>} */
    const row = {
      item,
      content,
      slot: h("div", { class: "slot", "data-key": item.id }, content, showAll),
      unfoldedAt: -Infinity,
      grownByInput: 0,
    };
    // Nothing from the server can come between the two phases of an event.
    let heightBefore = 0;
    for (const type of ["click", "input"]) {
      row.slot.addEventListener(type, () => (heightBefore = content.offsetHeight), true);
      row.slot.addEventListener(type, () => (row.grownByInput += Math.max(content.offsetHeight - heightBefore, 0)));
    }
    function showWhole() {
      row.unfoldedAt = performance.now();
      steadily();
    }
    row.slot.addEventListener("showwhole", showWhole);
    row.slot.addEventListener(
      "click",
      ({ target }) => target instanceof Element && target.closest(FOLDS) && (row.unfoldedAt = performance.now()),
      true,
    );
    // Once its form is submitted, the row's controls need not stay still.
    row.slot.addEventListener("submit", () => (row.hadControls = false));
    resizes.observe(content);
    return row;
  }

  /** @param {Row<Item>} row */
  const isUnfolding = (row) => performance.now() - row.unfoldedAt < UNFOLDING;

  /** @param {Row<Item>} row */
  const isAimedAt = ({ slot }) => slot === mouse.slot && performance.now() - mouse.at < AIMING;

  /** @param {Row<Item>} row */
  const isToolbarInUse = ({ slot }) =>
    slot === mouse.slot && mouse.isOnToolbar && performance.now() - mouse.at < MOUSE_AT_REST;

  function rowsOnScreen() {
    const view = scroller.getBoundingClientRect();
    return rows.filter(({ slot }) => {
      const { top, bottom } = slot.getBoundingClientRect();
      return bottom > view.top && top < view.bottom;
    });
  }

  /** A row that is leaving at the top must not push down what she reads as it grows. @param {Row<Item>[]} visible */
  function mostReadFirst(visible) {
    const [first, ...rest] = visible;
    const [view, box] = [scroller.getBoundingClientRect(), first?.slot.getBoundingClientRect()];
    return box && box.top < view.top && box.bottom < view.top + view.height / 2 ? [...rest, first] : visible;
  }

  /** @param {Row<Item>[]} visible */
  function heldAmong(visible) {
    const inReach = !document.hidden && getComputedStyle(scroller).visibility === "visible";
    if (!inReach || (onlyNearMouse && !touchScreen.matches && !mouseTimer)) return [];
    if (!controls) return visible;
    for (const row of rows) {
      row.hadControls = visible.includes(row) && (row.hadControls || Boolean(row.content.querySelector(controls)));
    }
    // A tap on a message brings up its actions.
    const holds = (/** @type {Row<Item>} */ row) =>
      row.hadControls || isToolbarInUse(row) || (touchScreen.matches && row.content.matches(":focus-within"));
    return visible.some(holds) ? visible.slice(visible.findIndex(holds), visible.findLastIndex(holds) + 1) : [];
  }

  /** Makes the rows show `items`, around those that are held. @param {Row<Item>[]} held */
  function arrange(held) {
    const known = new Map(rows.map((row) => [row.item.id, row]));
    const wanted = items.map((item) => Object.assign(known.get(item.id) ?? newRow(item), { item }));
    const rank = new Map(wanted.map((row, index) => [row, index]));
    const kept = held.filter((row) => {
      const item = rank.has(row) ? row.item : whenGone?.(row.item);
      return item && Object.assign(row, { item });
    });
    const ranks = (/** @type {Row<Item>[]} */ some) => some.flatMap((row) => rank.get(row) ?? []);
    const wasAbove = rows.slice(0, Math.max(rows.indexOf(held[0]), 0));
    // Outside a log, a new row does not go just above the screen, where she would miss it.
    const lastAbove = log && ranks(kept).length ? Math.min(...ranks(kept)) : Math.max(-1, ...ranks(wasAbove));
    const lastKept = Math.max(-1, ...ranks(kept));
    const above = wanted.filter((row, index) => index <= lastAbove && !kept.includes(row));
    const rest = wanted.filter((row, index) => index > lastAbove && !kept.includes(row));
    const displaced = rest.filter((row) => Number(rank.get(row)) < lastKept);
    const below = rest.filter((row) => !(row.item.heading && displaced.includes(row)));
    const placed = new Set([...above, ...kept, ...below]);
    for (const row of [...rows, ...wanted]) if (!placed.has(row)) resizes.unobserve(row.content);
    rows = [...placed];

    for (const row of rows) {
      row.gone = !rank.has(row);
      // A held row keeps its out-of-order label, since removing it would change its height.
      if (!kept.includes(row)) row.slot.classList.toggle("out-of-order", !log && displaced.includes(row));
    }
    const slots = new Map(rows.map(({ item, slot }) => [item.id, slot]));
    sync(
      element,
      rows.map(({ item }) => ({ id: item.id })),
      ({ id }) => /** @type {HTMLElement} */ (slots.get(id)),
    );
    for (const { content, item } of rows) redraw(content, dependsOn?.(item) ?? item, () => draw(item));
  }

  /** Gives each slot its height. @param {Row<Item>[]} held @param {Row<Item>[]} visible */
  function fit(held, visible) {
    const needs = rows.map(({ content }) => content.getBoundingClientRect().height);
    let padded = false;
    rows.forEach((row, index) => {
      const [needed, had] = [needs[index], row.height];
      let height = needed;
      if (had !== undefined && held.length && visible.includes(row) && !isUnfolding(row)) {
        const most = held.includes(row) && row !== held.at(-1) ? had + row.grownByInput : Infinity;
        height = Math.max(had, Math.min(needed, most));
      }
      row.grownByInput = 0;
      if (height !== had) row.slot.style.height = `${(row.height = height)}px`;
      row.slot.classList.toggle("cut", needed > height + 1);
      padded ||= needed < height - 1;
    });
    tidyButton.classList.toggle(
      "needed",
      padded || rows.some(({ gone, slot }) => gone || slot.matches(".out-of-order")),
    );
  }

  /** @param {(held: Row<Item>[]) => void} [change] @param {boolean} holding */
  function steadily(change, holding = true) {
    if (signal?.aborted) return;
    // With nothing to keep in place, the page is laid out once and not twice.
    if (!rows.length && !log) {
      change?.([]);
      fit([], []);
      return void noteControls();
    }
    const follows = log?.follows();
    const visible = rowsOnScreen();
    const held = holding ? heldAmong(visible) : [];
    const touched = visible.filter((row) => isUnfolding(row) || row.grownByInput > 0);
    const mostWatched = [...touched, ...held, ...visible.filter(isAimedAt), ...mostReadFirst(visible)];
    const candidates = held.length || log || scroller.scrollTop ? mostWatched : [];
    const restore = anchor.hold(
      candidates.map(
        ({ slot }) =>
          () =>
            !slot.isConnected ? null : landmark ? slot.querySelector(landmark) : slot,
      ),
      held.length > 0,
    );
    change?.(held);
    const heights = touched.map(({ height }) => height);
    fit(held, visible);
    // What she has just unfolded is to be read from its top.
    const unfolded = touched.some(({ height }, index) => Number(height) > Number(heights[index]));
    const followed = Boolean(follows) && !held.length && !unfolded;
    if (followed) anchor.toEnd();
    else restore();
    noteControls();
    log?.settled(followed);
  }

  /** An ask's card drops its controls by itself, so they are noted while they are there. */
  const noteControls = () => controls && heldAmong(rowsOnScreen());

  function tidy() {
    for (const row of rows) row.hadControls = false;
    steadily(arrange, false);
  }

  function forgetMouse() {
    clearTimeout(mouseTimer);
    mouseTimer = 0;
    if (!touchScreen.matches) tidy();
  }

  if (onlyNearMouse) {
    scroller.onmouseleave = forgetMouse;
    scroller.onmousemove = () => {
      clearTimeout(mouseTimer);
      mouseTimer = setTimeout(forgetMouse, MOUSE_AT_REST);
    };
  }
  if (toolbar) {
    scroller.onpointermove = scroller.onpointerleave = ({ pointerType, target }) => {
      if (pointerType !== "mouse" || !(target instanceof Element)) return;
      mouse = { at: performance.now(), slot: target.closest(".slot"), isOnToolbar: Boolean(target.closest(toolbar)) };
    };
  }
  let width = innerWidth;
  addEventListener("resize", () => width !== (width = innerWidth) && tidy(), { signal });
  document.addEventListener("visibilitychange", () => document.hidden && tidy(), { signal });
  scroller.addEventListener("scroll", noteControls);
  signal?.addEventListener("abort", () => resizes.disconnect());

  return {
    element,
    /** Shows only while there is something to put right. It belongs outside the scroller. */
    tidyButton,
    /** Puts every row in its place at its own height. It is for changes that she asked for. */
    tidy,
    toEnd: anchor.toEnd,
    /** Whether controls on the screen must stay still. */
    isHolding: () => heldAmong(rowsOnScreen()).length > 0,
    /** @param {Item[]} next */
    show(next) {
      items = next;
      steadily(arrange);
    },
  };
}
