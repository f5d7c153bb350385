import { fill, h } from "../lib/dom.js";

/** @typedef {{label: Child, pick: () => void}} Suggestion */

let listsMade = 0;

/** A list to choose from with the arrow keys, while the focus stays in `input`. @param {HTMLElement} input @param {string} label */
export function suggestions(input, label) {
  const id = `suggestions-${++listsMade}`;
  const element = h("ul", { id, class: "suggestions", role: "listbox", "aria-label": label, hidden: true });
  /** @type {Suggestion[]} */
  let offered = [];
  let active = 0;
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", id);

  /** @param {Suggestion[]} items */
  function offer(items, index = 0) {
    offered = items;
    active = index;
    element.hidden = !items.length;
    const options = items.map(({ label, pick }, at) => {
      const attributes = { id: `${id}-${at}`, role: "option", "aria-selected": String(at === index), onclick: pick };
      return h("li", attributes, label);
    });
    fill(element, options);
    if (items.length) input.setAttribute("aria-activedescendant", `${id}-${index}`);
    else input.removeAttribute("aria-activedescendant");
  }

  element.onmousedown = (event) => event.preventDefault();
  input.addEventListener("keydown", (event) => {
    if (!offered.length) return;
    const step = { ArrowDown: 1, ArrowUp: offered.length - 1 }[event.key];
    if (step !== undefined) offer(offered, (active + step) % offered.length);
    else if (event.key === "Enter" || (event.key === "Tab" && !event.shiftKey)) offered[active].pick();
    else return;
    event.preventDefault();
  });
  return { element, offer };
}

/**
 * The first few items whose name holds `typed`, those that start with it first.
 * @template T @param {T[]} items @param {(item: T) => string} nameOf @param {string} typed
 */
export function matching(items, nameOf, typed) {
  const place = (/** @type {T} */ item) => nameOf(item).toLowerCase().indexOf(typed.trim().toLowerCase());
  return items
    .filter((item) => place(item) >= 0)
    .sort((a, b) => place(a) - place(b))
    .slice(0, 8);
}
