// The latest search. It outlives its view and stays current, so that Back can return to it.

import { request } from "../api/client.js";
import { onEvent } from "../api/live.js";
import { Cell } from "../lib/cell.js";

const SEARCH = `query ($q: String! = "", $in: ID, $from: String, $since: DateTime, $until: DateTime,
  $order: SearchOrder! = NEWEST, $after: String) {
  searchMessages(query: $q, channelId: $in, author: $from, since: $since, until: $until, order: $order, after: $after) {
    totalCount pageInfo { ...NextPage } nodes { ...SearchHit } } }`;

/** @typedef {{terms: Fields, hits: SearchHit[], total: number, next: string | null}} Results */

export const results = new Cell(/** @type {Results | null} */ (null));
/** @type {Fields} */
let wanted = {};

/** A local midnight. @param {string | undefined} day As a date field gives it. @param {number} daysLater */
function midnight(day, daysLater) {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  // While a year is being typed, it passes through 0002, 0020 and 0202.
  return date.getFullYear() > 1970 && date.getFullYear() < 9999 ? date.toISOString() : undefined;
}

/** @param {Fields} terms @param {string | null} after */
async function readPage(terms, after) {
  const [since, until] = [midnight(terms.since, 0), midnight(terms.until, 1)];
  if (!terms.q?.trim() && !terms.from && !since && !until) return results.set(null);
  if (since && until && since >= until) throw new Error("The first day is after the last.");
  const order = /** @type {Schema.SearchOrder | undefined} */ (terms.order);
  const variables = { q: terms.q, in: terms.in, from: terms.from, since, until, order, after };
  const { nodes, totalCount, pageInfo } = (await request(SEARCH, variables)).searchMessages;
  if (terms !== wanted) return;
  const hits = [...((after && results.value?.hits) || []), ...nodes];
  results.set({ terms, hits, total: totalCount, next: pageInfo.hasNextPage ? pageInfo.endCursor : null });
}

/** @param {Fields} terms */
export const search = (terms) => readPage((wanted = terms), null);

/** @param {Results} shown */
export const showMore = ({ terms, next }) => readPage((wanted = terms), next);

/** @param {(hits: SearchHit[]) => SearchHit[]} change */
function changeHits(change) {
  if (!results.value) return;
  const hits = change(results.value.hits);
  results.set({ ...results.value, hits, total: results.value.total - results.value.hits.length + hits.length });
}

onEvent(["ChannelLeft"], ({ channelId }) =>
  changeHits((hits) => hits.filter(({ message }) => message.channelId !== channelId)),
);

onEvent(["MessageUpdated"], ({ message }) => {
  if (!results.value?.hits.some((hit) => hit.message.id === message.id)) return;
  changeHits((hits) => hits.map((hit) => (hit.message.id === message.id ? { ...hit, message } : hit)));
});
