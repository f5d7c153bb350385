import { h, sync } from "../lib/dom.js";
import { button } from "./controls.js";
import { accountRow } from "./people.js";

/**
 * A short list that others may change while it is shown. So that no row slides under a finger, one that
 * is gone keeps its place, one that grows is cut, and new ones go to the end.
 * @template Item
 * @param {string} style @param {(item: Item) => string} idOf
 * @param {(item: Item) => HTMLElement} draw @param {(item: Item) => HTMLElement} drawGone
 */
export function steadyRows(style, idOf, draw, drawGone) {
  const element = h("ul", style);
  /** In the order shown. @type {Map<string, {id: string, item: Item, gone: boolean}>} */
  const rows = new Map();
  const drawnRows = () => /** @type {HTMLElement[]} */ ([...element.children]);

  /** @param {Item[]} items */
  function show(items) {
    const before = drawnRows();
    const heights = before.map((row) => row.getBoundingClientRect().height);
    for (const row of rows.values()) row.gone = true;
    for (const item of items) rows.set(idOf(item), { id: idOf(item), item, gone: false });
    sync(element, [...rows.values()], ({ item, gone }) => {
      const row = gone ? drawGone(item) : draw(item);
      row.classList.toggle("departed", gone);
      return row;
    });
    drawnRows().forEach((row, index) => heights[index] && row !== before[index] && keepHeight(row, heights[index]));
  }

  /** Puts the rows in order and drops those that are gone, after a change that the viewer made. @param {Item[]} items */
  function reset(items) {
    rows.clear();
    sync(element, [], () => h("li"));
    show(items);
  }
  return { element, show, reset };
}

/** @param {HTMLElement} row @param {number} height */
function keepHeight(row, height) {
  row.style.minHeight = `${height}px`;
  if (row.offsetHeight <= height + 1) return;
  function showAll() {
    row.style.maxHeight = "";
    row.classList.remove("cut");
  }
  row.style.maxHeight = `${height}px`;
  row.classList.add("cut");
  row.append(button("Show all", showAll, "show-all"));
}

/**
 * @template {{account: Account}} Item
 * @param {string} style @param {(item: Item) => HTMLElement} draw @param {string} goneText
 */
export const memberList = (style, draw, goneText) =>
  steadyRows(
    style,
    (/** @type {Item} */ { account }) => account.id,
    draw,
    ({ account }) => accountRow(account, null, h("span", "muted", goneText)),
  );
