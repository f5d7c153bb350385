import { patch } from "./patch.js";
import { withDirectionMarks } from "./words.js";

/**
 * Makes an element. Strings become text nodes, so nothing that a user typed is read as HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, unknown>} attributes A class, or attributes and `on…` listeners.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const named = typeof attributes === "string" ? { class: attributes || null } : attributes;
  for (const [name, value] of Object.entries(named)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, children);
  return element;
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  // A field's text is data, to be sent or copied as it is.
  const shown = (/** @type {Node | string} */ child) =>
    typeof child === "string" && parent.tagName !== "TEXTAREA" ? withDirectionMarks(child) : child;
  parent.replaceChildren(...flatten(children).map(shown));
}

/** @param {Child} child @returns {(Node | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  return child ? [child] : [];
}

/** @param {(string | false | null | undefined)[]} names */
export const classes = (...names) => names.filter(Boolean).join(" ");

/** @type {WeakMap<Element, Map<string, {data: string, element: HTMLElement}>>} */
const drawn = new WeakMap();

/**
 * Makes `parent` hold one element for each item, and draws only the items that changed.
 * The others keep their selection, typed text and scroll position, and so do the parts that are marked `lasting`.
 * @template {{id: string}} Item
 * @param {Element} parent
 * @param {Item[]} items Everything that `draw` depends on.
 * @param {(item: Item) => HTMLElement} draw
 */
export function sync(parent, items, draw) {
  const before = drawn.get(parent) ?? new Map();
  const after = new Map();
  let refocus = () => {};
  for (const item of items) {
    const data = JSON.stringify(item);
    const old = before.get(item.id);
    if (old?.data === data) {
      after.set(item.id, old);
      before.delete(item.id);
      continue;
    }
    const fresh = draw(item);
    const moveFocus = old?.element.contains(document.activeElement) && focusMover(old.element);
    const element = old && patch(old.element, fresh) ? old.element : fresh;
    if (element !== fresh) before.delete(item.id);
    after.set(item.id, { data, element });
    if (moveFocus) refocus = () => moveFocus(element);
  }
  for (const { element } of before.values()) element.remove();
  let place = parent.firstElementChild;
  for (const { element } of after.values()) {
    if (element === place) place = element.nextElementSibling;
    else parent.insertBefore(element, place);
  }
  drawn.set(parent, after);
  refocus();
}

/** Moves the focus to the control in the same place, if its own has gone. @param {HTMLElement} from */
function focusMover(from) {
  /** @param {HTMLElement} root */
  const controls = (root) => /** @type {HTMLElement[]} */ ([root, ...root.querySelectorAll("a, button, input")]);
  const focused = document.activeElement;
  const index = controls(from).findIndex((control) => control === focused);
  return (/** @type {HTMLElement} */ to) => {
    if (!focused?.isConnected) (controls(to)[index] ?? to).focus({ preventScroll: true });
  };
}

/**
 * Redraws the only child of `parent` when `data` has changed.
 * @param {Element} parent @param {unknown} data @param {() => HTMLElement} draw
 */
export const redraw = (parent, data, draw) => sync(parent, [{ id: "", data }], draw);

/** The dialog on top. All else in the page is covered and inert. */
export const topDialog = () => [...document.querySelectorAll("dialog[open]")].at(-1);

/** Runs `action` once. @param {Element} element @param {() => void} action */
export function whenVisible(element, action) {
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
    observer.disconnect();
    action();
  });
  observer.observe(element);
}
