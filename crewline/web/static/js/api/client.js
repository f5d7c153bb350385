import { recall, remember } from "../lib/storage.js";

const PATIENCE = 20_000;

export class ApiError extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
    /** Whether the same request may work later. */
    this.passing = code === "UNAVAILABLE" || code === "RATE_LIMITED";
  }
}

/** @returns {string | null} */
export const token = () => recall("token");

/** Starts the app again as someone else, or as nobody. The address is kept. @param {string | null} next */
export function switchTo(next) {
  remember("token", next);
  location.reload();
}

/**
 * @param {string} query @param {object} variables @param {string | null} bearer
 * @returns {Promise<any>}
 */
export async function request(query, variables = {}, bearer = token()) {
  let reply;
  try {
    const response = await fetch("graphql", {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(bearer && { Authorization: `Bearer ${bearer}` }) },
      body: JSON.stringify({ query, variables }),
      signal: AbortSignal.timeout(PATIENCE),
    });
    reply = await response.json();
  } catch {}
  // A proxy may answer in the server's place, even in JSON.
  if (!reply?.data && !reply?.errors) throw new ApiError("UNAVAILABLE", "The server cannot be reached.");
  const error = reply.errors?.[0];
  if (!error) return reply.data;
  const code = error.extensions?.code;
  if (code === "UNAUTHENTICATED" && bearer && bearer === token()) switchTo(null);
  throw new ApiError(code, error.message);
}

export const MORE = "pageInfo { hasNextPage endCursor }";

/**
 * Every node of a list.
 * @param {string} query It takes `$after`, and selects `nodes` and MORE in a field aliased `page`.
 * @param {object} variables @param {(data: any) => any} parent Finds what holds `page`.
 * @returns {Promise<any[]>}
 */
export async function requestAll(query, variables = {}, parent = (data) => data) {
  const nodes = [];
  for (let after = null; ; ) {
    /** @type {any} */
    const page = parent(await request(query, { ...variables, after }))?.page;
    nodes.push(...(page?.nodes ?? []));
    if (!page?.pageInfo.hasNextPage) return nodes;
    after = page.pageInfo.endCursor;
  }
}
