/**
 * Orders items depth first. One whose parent is missing stands at the top.
 * @template {{parent: {id: string} | null}} Item
 * @param {Item[]} items @param {(item: Item) => string} idOf
 * @returns {{item: Item, depth: number}[]}
 */
export function depthFirst(items, idOf) {
  const ids = new Set(items.map(idOf));
  /** @type {Map<string, Item[]>} */
  const children = new Map();
  for (const item of items) {
    const parent = item.parent && ids.has(item.parent.id) ? item.parent.id : "";
    children.set(parent, [...(children.get(parent) ?? []), item]);
  }
  /** @param {string} id @param {number} depth @returns {{item: Item, depth: number}[]} */
  const below = (id, depth) =>
    (children.get(id) ?? []).flatMap((item) => [{ item, depth }, ...below(idOf(item), depth + 1)]);
  return below("", 0);
}

/** @template {HTMLElement} E @param {E} element @param {number} depth */
export function indented(element, depth) {
  element.style.setProperty("--depth", String(Math.min(depth, 5)));
  return element;
}
