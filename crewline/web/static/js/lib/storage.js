const PREFIX = "crewline:";

/** @param {string} key */
export const recall = (key) => JSON.parse(localStorage.getItem(PREFIX + key) ?? "null");

/** An empty value forgets the key. @param {string} key @param {unknown} value */
export function remember(key, value) {
  if (value) localStorage.setItem(PREFIX + key, JSON.stringify(value));
  else localStorage.removeItem(PREFIX + key);
}

/** @param {string} start */
export const keysFrom = (start) =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX + start))
    .map((key) => key.slice(PREFIX.length));

/** @param {string} start @param {(rest: string) => boolean} chosen Is given what follows `start` in a key. */
export function forget(start, chosen = () => true) {
  for (const key of keysFrom(start)) if (chosen(key.slice(start.length))) remember(key, null);
}

/**
 * Tells of a change that another tab made to a key that begins so.
 * @param {string} start @param {(rest: string, forgotten: any) => void} listener Is given what follows `start` in the key,
 *   and its last value if it is gone.
 * @param {AbortSignal} [signal]
 */
export function onChangeElsewhere(start, listener, signal) {
  /** @param {StorageEvent} event */
  function tell({ key, oldValue, newValue }) {
    if (!key?.startsWith(PREFIX + start)) return;
    listener(key.slice((PREFIX + start).length), newValue === null && JSON.parse(oldValue ?? "null"));
  }
  addEventListener("storage", tell, { signal });
}
