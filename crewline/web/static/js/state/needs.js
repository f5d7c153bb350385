// What counts as needing the viewer, beyond her asks and her inbox, and how much waits behind each.

import { asks, blockers, inbox } from "./attention.js";
import { channelLabel, channels, counts } from "./directory.js";
import { isMe } from "./viewer.js";

/** What `needCount` depends on. */
export const NEED_SOURCES = [asks, inbox, blockers, counts, channels];

/** @typedef {{id: string, place: string, held: number, items: InboxItem[]}} TrippedGuard */
/** @typedef {{agent: Account, waits: Blocker[], items: InboxItem[]}} WaitingAgent */
/** @typedef {{agent: Account, items: InboxItem[], setAside: SetAsideItem[]}} StalledAgent */

/** @param {InboxItem["reason"]} wanted */
export const alarmsOf = (wanted) => inbox.value.alarms.filter(({ reason }) => reason === wanted);

/** @param {Account[]} accounts */
const distinct = (accounts) => [...new Map(accounts.map((account) => [account.id, account])).values()];

/** Reading a channel acknowledges its guard's item, but the guard counts while it holds. @returns {TrippedGuard[]} */
export function trippedGuards() {
  const alarms = alarmsOf("LOOP_GUARD");
  return channels.value.flatMap(({ id }) => {
    const held = counts.value[id]?.heldCount ?? 0;
    const items = alarms.filter(({ message }) => message?.channelId === id);
    return held || items.length ? [{ id, place: channelLabel(id), held, items }] : [];
  });
}

/** Those whose boards wait on her, each with the inbox items that say the same. @returns {WaitingAgent[]} */
export function agentsWaitingOnMe() {
  const waits = blockers.value.filter(({ reason, on }) => reason === "WAITING" && on.some(isMe));
  return distinct(waits.map(({ agent }) => agent)).map((agent) => ({
    agent,
    waits: waits.filter((wait) => wait.agent.id === agent.id),
    items: alarmsOf("STALLED").filter(({ from, stall }) => from.id === agent.id && stall?.kind === "WAIT_ON_OWNER"),
  }));
}

/** One stays for as long as it has items set aside, even once its notice is dismissed. @returns {StalledAgent[]} */
export function stalledAgents() {
  const { setAside } = inbox.value;
  const shownAsWaits = agentsWaitingOnMe().flatMap(({ items }) => items);
  const notices = alarmsOf("STALLED").filter((item) => !shownAsWaits.includes(item));
  return distinct([...notices.map(({ from }) => from), ...setAside.map(({ account }) => account)]).map((agent) => ({
    agent,
    items: notices.filter(({ from }) => from.id === agent.id),
    setAside: setAside.filter(({ account }) => account.id === agent.id),
  }));
}

export function needCount() {
  const standing = [...trippedGuards(), ...agentsWaitingOnMe(), ...stalledAgents()];
  // Each is one card, whether it has no inbox item or several.
  return standing.reduce((count, { items }) => count + 1 - items.length, asks.value.length + inbox.value.total);
}

/** How many other agents wait on this one, however indirectly. @param {{id: string}} agent */
export function agentsBehind({ id }) {
  const reached = new Set([id]);
  // The loop also visits what it adds.
  for (const awaited of reached) {
    for (const { agent, on } of blockers.value) if (on.some((one) => one.id === awaited)) reached.add(agent.id);
  }
  return reached.size - 1;
}
