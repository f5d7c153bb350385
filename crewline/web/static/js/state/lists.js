// Loads the lists that all views share, and keeps them current as channels and accounts change.

import { onEvent } from "../api/live.js";
import { throttled } from "../api/resource.js";
import { readStartup } from "../api/startup.js";
import { asks, blockers, inbox } from "./attention.js";
import { accounts, channelById, channels, counts, groups, isRenamed, roster } from "./directory.js";
import { keepCopy, readCopy, startCopies } from "./offline-copies.js";
import { isMe, viewer } from "./viewer.js";

const LISTS = [viewer, channels, groups, counts, accounts, roster, asks, inbox, blockers];
const LONGEST_PAUSE = 1_000;

/** Gives the cursor to follow events from, which the server reads before the lists. @param {Promise<Startup>} startup */
export async function loadLists(startup = readStartup()) {
  await Promise.all(LISTS.map((list) => list.load(startup)));
  return (await startup).eventCursor;
}

/** Fills the lists from their offline copies, if all are there. */
export async function restoreLists() {
  const copies = await Promise.all(LISTS.map((_, index) => readCopy(`list:${index}`)));
  if (!copies.every(Boolean)) return false;
  LISTS.forEach((list, index) => list.set(copies[index]));
  return true;
}

/** Call it once the server has given the lists. */
export function keepListCopies() {
  startCopies();
  LISTS.forEach((list, index) => keepCopy([list], () => ({ key: `list:${index}`, value: list.value })));
}

/** For when the viewer may see more or less than before. */
const reloadLists = throttled(async () => void (await loadLists()), LONGEST_PAUSE);

/**
 * The list with `item` in place of its earlier self, or else where its name belongs.
 * @template {{id: string}} Item
 * @param {Item[]} list @param {Item} item @param {(item: Item) => string} nameOf
 */
function withItem(list, item, nameOf) {
  const known = list.findIndex(({ id }) => id === item.id);
  if (known >= 0 && nameOf(list[known]) === nameOf(item)) return list.with(known, item);
  const others = list.filter(({ id }) => id !== item.id);
  const place = others.findIndex((other) => nameOf(other).toLowerCase() > nameOf(item).toLowerCase());
  return others.toSpliced(place < 0 ? others.length : place, 0, item);
}

/** What decides which asks, inbox items and accounts a channel brings into view. @param {Channel} channel */
const accessOf = ({ joined, archived, members }) => JSON.stringify([joined, archived, members]);

onEvent(["ChannelLeft", "ChannelGroupRemoved"], reloadLists);

onEvent(["ChannelChanged"], ({ channel: { lastMessageAt, ...channel } }) => {
  const known = channelById(channel.id);
  channels.update((list) => withItem(list, channel, ({ name }) => name));
  const allMembersShown = channel.members.nodes.length === channel.members.totalCount;
  const bringsNothing = known
    ? allMembersShown && accessOf(known) === accessOf(channel)
    : !lastMessageAt && ["HOME", "DEFAULT"].includes(channel.kind);
  if (!bringsNothing) for (const list of [counts, accounts, asks, inbox, blockers]) list.invalidate();
});

onEvent(["AccountChanged"], ({ account: { retiredAt, ...account } }) => {
  const known = accounts.value.find(({ id }) => id === account.id);
  // A name is repeated in most lists.
  const renamed = known && isRenamed(known, account);
  if (isMe(account) || renamed) return reloadLists();
  if (account.kind === "USER") {
    // The event does not say whether she has come or gone, and her agents with her.
    accounts.invalidate();
    blockers.invalidate();
  } else if (retiredAt) {
    accounts.update((list) => list.filter(({ id }) => id !== account.id));
    roster.update((list) => list.filter(({ agent }) => agent.id !== account.id));
    blockers.invalidate();
  } else {
    accounts.update((list) => withItem(list, account, ({ handle }) => handle));
    if (isMe(account.owner) && !roster.value.some(({ agent }) => agent.id === account.id)) roster.invalidate();
  }
});

// It also comes when an agent is paused, resumed or moved.
onEvent(["AgentPresenceChanged"], ({ entry }) => {
  if (!isMe(entry.agent.owner)) return;
  roster.update((list) => list.map((other) => (other.agent.id === entry.agent.id ? entry : other)));
});
