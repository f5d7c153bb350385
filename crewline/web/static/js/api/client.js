import { inPlainWords } from "../lib/plain-words.js";
import { recall, remember } from "../lib/storage.js";
import { withFragments } from "./fragments.js";

const TIMEOUT = 20_000;

export class ApiError extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(inPlainWords(message));
    /** With the API's names, which a form replaces by its labels. */
    this.serverMessage = message;
    this.code = code;
    /** Whether the same request may work later. */
    this.retryable = code === "UNAVAILABLE" || code === "RATE_LIMITED";
  }
}

export const unreachable = () => new ApiError("UNAVAILABLE", "The server cannot be reached.");

/** Whether a request failed for want of the network or the server. @param {unknown} error */
export const isUnreachable = (error) => error instanceof ApiError && error.code === "UNAVAILABLE";

/** @returns {string | null} */
export const token = () => recall("token");

/** Starts the app again as someone else, or as nobody. The address is kept. @param {string | null} next */
export function restartWithToken(next) {
  remember("token", next);
  location.reload();
}

/**
 * Runs a query or a mutation. Its types come from its text, through `npm run check`.
 * @template {keyof GraphQLDocuments} Document
 * @param {Document} document
 * @param {{} extends VariablesOf<Document> ? [variables?: VariablesOf<Document>, bearer?: string | null]
 *   : [variables: VariablesOf<Document>, bearer?: string | null]} rest
 * @returns {Promise<ResultOf<Document>>}
 */
export async function request(document, ...rest) {
  const [variables = {}, bearer = token()] = rest;
  let reply;
  try {
    const response = await fetch("graphql", {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(bearer && { Authorization: `Bearer ${bearer}` }) },
      body: JSON.stringify({ query: withFragments(document), variables }),
      signal: AbortSignal.timeout(TIMEOUT),
    });
    reply = await response.json();
  } catch {}
  // No GraphQL reply: the network failed, or a proxy sent its own error, which may be JSON too.
  if (!reply?.data && !reply?.errors) throw unreachable();
  const error = reply.errors?.[0];
  if (!error) return reply.data;
  const code = error.extensions?.code;
  if (code === "UNAUTHENTICATED" && bearer && bearer === token()) restartWithToken(null);
  throw new ApiError(code, error.message);
}

/**
 * Every node of a list.
 * @template Node
 * @param {(after: string | null) => Promise<{nodes: Node[], pageInfo: NextPage} | undefined>} readPage
 * @param {{nodes: NoInfer<Node>[], pageInfo: NextPage}} [first] If it has been read already.
 */
export async function allPages(readPage, first) {
  /** @type {Node[]} */
  const nodes = [];
  let page = first ?? (await readPage(null));
  while (page) {
    nodes.push(...page.nodes);
    page = page.pageInfo.hasNextPage ? await readPage(page.pageInfo.endCursor) : undefined;
  }
  return nodes;
}
