/** Reads `#/name/id?query`. @returns {Route} */
export function currentRoute() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const [, name = "", id = ""] = path.split("/");
  return { name, id, query: new URLSearchParams(query.join("?")) };
}

/** @param {string} path @param {Record<string, string | null | undefined>} query Empty values are left out. */
export function href(path, query = {}) {
  const given = new URLSearchParams(/** @type {string[][]} */ (Object.entries(query).filter(([, value]) => value)));
  return `#/${path}${String(given) && `?${given}`}`;
}

/** @param {string} path @param {Record<string, string | null>} [query] */
export function go(path, query) {
  location.hash = href(path, query);
}

/** Records a view's state in the address, without opening it again. @param {string} path @param {Fields} query */
export const replaceRoute = (path, query) => history.replaceState({ visited: true }, "", href(path, query));

/** Whether Back, Forward or a reload led to an address that `replaceRoute` recorded. */
export const isReturn = () => Boolean(history.state?.visited);

/** Where this page is served from, without a slash at the end. */
export const baseUrl = (location.origin + location.pathname).replace(/\/$/, "");

/** Opens the present view afresh. */
export const reopen = () => dispatchEvent(new Event("hashchange"));
