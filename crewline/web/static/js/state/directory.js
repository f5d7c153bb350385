// Who and what the viewer can see: channels, groups, accounts and agents.

import { MORE, request, requestAll } from "../api/client.js";
import { ACCOUNT, OWNED_ACCOUNT } from "../api/fragments.js";
import { Resource } from "../api/resource.js";
import { namesOf } from "../lib/words.js";
import { isMe } from "./viewer.js";

export const RESHAPED = ["ChannelChanged", "ChannelLeft", "AccountChanged"];

export const channels = new Resource(
  /** @type {Channel[]} */ ([]),
  () =>
    requestAll(`query ($after: String) { page: channels(includeArchived: true, first: 200, after: $after) {
      ${MORE} nodes {
        id name displayName kind access membership archived joined subscribed organizationId
        group { id } anchor { ${ACCOUNT} } createdBy { id }
        members(first: 18) { totalCount nodes { overseer account { ${ACCOUNT} } } }
      } } }`),
  RESHAPED,
);

export const groups = new Resource(
  /** @type {Group[]} */ ([]),
  async () => (await request("{ channelGroups { id name ref parent { id } } }")).channelGroups,
  ["ChannelGroupChanged", "AccountChanged"],
);

/** By channel id. */
export const counts = new Resource(
  /** @type {Record<string, {unreadCount: number, heldCount: number} | undefined>} */ ({}),
  async () => {
    const nodes = await requestAll(`query ($after: String) {
      page: channels(joined: true, first: 200, after: $after) { ${MORE} nodes { id unreadCount heldCount } } }`);
    return Object.fromEntries(nodes.map((node) => [node.id, node]));
  },
  ["MessagePosted", "InboxChanged", ...RESHAPED],
);

export const accounts = new Resource(
  /** @type {OwnedAccount[]} */ ([]),
  () =>
    requestAll(`query ($after: String) {
      page: accounts(first: 200, after: $after) { ${MORE} nodes { ${OWNED_ACCOUNT} } } }`),
  RESHAPED,
);

export const roster = new Resource(
  /** @type {RosterEntry[]} */ ([]),
  () =>
    requestAll(`query ($after: String) { page: roster(scope: OWNER, first: 200, after: $after) { ${MORE} nodes {
      agent { ${ACCOUNT} owner { ${ACCOUNT} } } parent { id } approved approvedItself presence activity lastSeenAt
    } } }`),
  ["AgentPresenceChanged", "AccountChanged"],
);

/** @param {string} id */
export const channelById = (id) => channels.value.find((channel) => channel.id === id);

/** @param {Account} agent */
export const homeOf = (agent) => channels.value.find(({ kind, anchor }) => kind === "HOME" && anchor?.id === agent.id);

/** Whom a direct channel is with. @param {Channel} channel */
export const othersIn = (channel) =>
  channel.members.nodes.filter(({ account, overseer }) => !overseer && !isMe(account)).map(({ account }) => account);

/** @param {Channel} channel */
export const titleOf = (channel) =>
  channel.displayName || (channel.kind === "DIRECT" && namesOf(othersIn(channel))) || channel.name;

/** How a channel is named in a sentence. @param {string} id */
export function placeName(id) {
  const channel = channelById(id);
  if (!channel) return "a channel";
  return channel.kind === "DIRECT" ? titleOf(channel) : `#${titleOf(channel)}`;
}

/** @param {RosterEntry} entry */
export const statusOf = (entry) => (entry.approved ? entry.presence : "PAUSED");
