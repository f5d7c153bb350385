// Who and what the viewer can see: channels, groups, accounts and agents. See also lists.js.

import { allPages, request } from "../api/client.js";
import { onEvent } from "../api/live.js";
import { Resource } from "../api/resource.js";
import { namesOf } from "../lib/words.js";
import { haltOf } from "./attention.js";
import { isMe } from "./viewer.js";

const CHANNELS = `query ($after: String) {
  channels(includeArchived: true, first: 200, after: $after) { ...ChannelPage } }`;
const COUNTS = "query ($after: String) { channels(joined: true, first: 200, after: $after) { ...CountsPage } }";
const ACCOUNTS = "query ($after: String) { accounts(first: 200, after: $after) { ...AccountPage } }";
const ROSTER = "query ($after: String) { roster(scope: OWNER, first: 200, after: $after) { ...RosterPage } }";
const COUNTS_PAUSE = 2_000;

export const channels = new Resource(
  /** @type {Channel[]} */ ([]),
  (startup) => allPages(async (after) => (await request(CHANNELS, { after })).channels, startup?.channels),
  [],
);

export const groups = new Resource(
  /** @type {Group[]} */ ([]),
  async (startup) => (startup ?? (await request("query { channelGroups { ...Group } }"))).channelGroups,
  ["ChannelGroupChanged"],
);

/** By channel id. */
export const counts = new Resource(
  /** @type {Record<string, ChannelCounts | undefined>} */ ({}),
  async (startup) => {
    const nodes = await allPages(async (after) => (await request(COUNTS, { after })).channels, startup?.counts);
    return Object.fromEntries(nodes.map((node) => [node.id, node]));
  },
  ["MessagePosted", "InboxChanged"],
  undefined,
  COUNTS_PAUSE,
);

onEvent(["MessageUpdated"], ({ message }) => message.state === "DELETED" && counts.invalidate());

export const accounts = new Resource(
  /** @type {OwnedAccount[]} */ ([]),
  (startup) => allPages(async (after) => (await request(ACCOUNTS, { after })).accounts, startup?.accounts),
  [],
);

/** Puts worker-2 before worker-10. */
const compareNumbered = new Intl.Collator("en", { numeric: true }).compare;

export const roster = new Resource(
  /** @type {RosterEntry[]} */ ([]),
  async (startup) => {
    const entries = await allPages(async (after) => (await request(ROSTER, { after })).roster, startup?.roster);
    return entries.sort((a, b) => compareNumbered(a.agent.handle, b.agent.handle));
  },
  [],
);

/** @param {string} id */
export const channelById = (id) => channels.value.find((channel) => channel.id === id);

/** @param {Account} known @param {Account} now An account as an event gives it. */
export const isRenamed = (known, now) =>
  known.id === now.id && (known.handle !== now.handle || known.displayName !== now.displayName);

/**
 * The handle that an account has now, for a request. While a dialog was open it may have been renamed
 * or retired, and another may have taken its handle.
 * @param {{id: string, handle: string}} account
 */
export function handleOf({ id, handle }) {
  const present = accounts.value.find((one) => one.id === id);
  if (!present && accounts.value.some((one) => one.handle.toLowerCase() === handle.toLowerCase()))
    throw new Error(`${handle} is gone, and another account has that handle now.`);
  return present?.handle ?? handle;
}

/** @param {Account} agent */
export const homeOf = (agent) => channels.value.find(({ kind, anchor }) => kind === "HOME" && anchor?.id === agent.id);

/** Whom a direct channel is with. @param {Channel} channel */
export const othersIn = (channel) => channel.parties.filter((account) => !isMe(account));

/** @param {Channel} channel */
export const titleOf = (channel) =>
  channel.displayName || (channel.kind === "DIRECT" && namesOf(othersIn(channel))) || channel.name;

/** How a channel is named in a sentence. @param {string} id */
export function channelLabel(id) {
  const channel = channelById(id);
  if (!channel) return "a channel";
  return channel.kind === "DIRECT" ? titleOf(channel) : `#${titleOf(channel)}`;
}

/** It changes with `roster` and `blockers`. @param {RosterEntry} entry */
export const statusOf = ({ agent, approved, presence }) => (!approved ? "PAUSED" : haltOf(agent) ? "HALTED" : presence);
