import { h, sync } from "../lib/dom.js";
import { accountRow } from "./people.js";

/**
 * A list of accounts that others may change while it is shown. So that no row slides under a finger,
 * one who has gone keeps a row that says so, and newcomers go to the end.
 * @template {{account: Account}} Item
 * @param {string} style @param {(item: Item) => HTMLElement} draw @param {string} goneText
 */
export function memberList(style, draw, goneText) {
  const element = h("ul", style);
  /** By account id, in the order shown. @type {Map<string, {id: string, item: Item, gone: boolean}>} */
  const rows = new Map();

  /** @param {Item[]} items */
  function show(items) {
    const heights = new Map(
      [...rows.keys()].map((id, index) => [id, element.children[index].getBoundingClientRect().height]),
    );
    for (const row of rows.values()) row.gone = true;
    for (const item of items) rows.set(item.account.id, { id: item.account.id, item, gone: false });
    sync(element, [...rows.values()], ({ id, item, gone }) => {
      const row = gone ? accountRow(item.account, null, h("span", "muted", goneText)) : draw(item);
      row.classList.toggle("departed", gone);
      row.style.minHeight = `${heights.get(id) ?? 0}px`;
      return row;
    });
  }

  /** Puts the rows in order and drops those who have gone, after a change that the viewer made. @param {Item[]} items */
  function reset(items) {
    rows.clear();
    sync(element, [], () => h("li"));
    show(items);
  }
  return { element, show, reset };
}
