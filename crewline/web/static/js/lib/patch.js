// Lets parts of an element outlive its redrawing. A node that leaves the document, even to be put straight back,
// loses its selection, focus and scroll position, so such a part is never moved: all else changes around it.

/** @type {WeakMap<Node, string>} */
const keys = new WeakMap();
/** @type {WeakMap<Node, (old: Element) => boolean>} */
const updaters = new WeakMap();

/**
 * Marks a part that stays for as long as it is drawn from the same data. The elements around it stay too.
 * They take on new attributes and children, but keep their first listeners.
 * @template {Element} Part
 * @param {Part} part @param {unknown} data All that it depends on.
 */
export function lasting(part, data) {
  keys.set(part, JSON.stringify(data));
  return part;
}

/**
 * Marks a part that can bring its predecessor up to date instead of replacing it.
 * @template {Element} Part
 * @param {Part} part @param {(old: Element) => boolean} update False if `old` is something else, or has to go.
 */
export function updating(part, update) {
  updaters.set(part, update);
  return part;
}

/** Makes `old` show what `fresh` does, if any of it can stay. @param {Node} old @param {Node} fresh */
export function patch(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) return false;
  if (updaters.get(fresh)?.(old)) return true;
  if (keys.has(old) || keys.has(fresh)) return keys.get(old) === keys.get(fresh);
  if (old.tagName !== fresh.tagName || !holdsParts(fresh) || !holdsParts(old)) return false;
  patchAttributes(old, fresh);
  patchChildren(old, fresh);
  return true;
}

/** @param {Element} element @returns {boolean} */
const holdsParts = (element) => [...element.children].some((child) => keys.has(child) || holdsParts(child));

/** @param {Element} old @param {Element} fresh */
function patchAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
}

/** @param {Element} old @param {Element} fresh */
function patchChildren(old, fresh) {
  const rest = [...old.childNodes];
  for (const child of [...fresh.childNodes]) {
    const at = rest.findIndex((one) => patch(one, child));
    if (at < 0) old.insertBefore(child, rest[0] ?? null);
    for (const passed of rest.splice(0, at + 1).slice(0, -1)) passed.remove();
  }
  for (const gone of rest) gone.remove();
}
