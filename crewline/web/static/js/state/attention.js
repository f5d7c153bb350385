// What needs the viewer's attention: asks, inbox items and blocked agents.

import { allPages, request } from "../api/client.js";
import { onEvent } from "../api/live.js";
import { Resource } from "../api/resource.js";
import { ACCESS_EVENTS } from "./directory.js";

const NOTICES_SHOWN = 50;
const ASKS = `query ($after: String) {
  asks(forMe: true, first: 50, after: $after) { pageInfo { ...NextPage } nodes { ...PendingAsk } } }`;
const INBOX = `query ($notices: Int!) {
  alarms: inbox(reasons: [HALT, LOOP_GUARD, NOTICE], first: 100) { totalCount nodes { ...InboxItem } }
  notices: inbox(reasons: [MENTION, REPLY, DIRECT, SUBSCRIBED, ANSWER], first: $notices) {
    totalCount nodes { ...InboxItem } } }`;

/** The pending asks that the viewer may answer, oldest first. */
export const asks = new Resource(
  /** @type {PendingAsk[]} */ ([]),
  () => allPages(async (after) => (await request(ASKS, { after })).asks),
  ACCESS_EVENTS,
);

/** Halts, loop guards and the server's notices are read separately, so that no pile of mentions hides them. */
export const inbox = new Resource(
  { alarms: /** @type {InboxItem[]} */ ([]), notices: /** @type {InboxItem[]} */ ([]), total: 0 },
  async () => {
    const { alarms, notices } = await request(INBOX, { notices: NOTICES_SHOWN });
    return { alarms: alarms.nodes, notices: notices.nodes, total: alarms.totalCount + notices.totalCount };
  },
  ["InboxChanged", ...ACCESS_EVENTS],
);

export const blockers = new Resource(
  /** @type {Blocker[]} */ ([]),
  async () => (await request("query { blockers { ...Blocker } }")).blockers,
  ["AgentBoardChanged", ...ACCESS_EVENTS],
);

onEvent(["MessagePosted", "MessageUpdated"], ({ message }) => {
  if (message.state === "DELETED" || message.blocks.some((block) => block.__typename === "Ask")) {
    asks.invalidate();
    blockers.invalidate();
  }
  if (asks.value.some(({ messageId }) => messageId === message.replyTo?.id)) asks.invalidate();
  if (inbox.value.notices.some((item) => item.message?.id === message.id)) inbox.invalidate();
});

export const needCount = () => asks.value.length + inbox.value.total;

/** The ids of the items that she has acknowledged in this page. @type {Set<string>} */
export const acknowledged = new Set();

/** @param {InboxItem[]} items */
export async function acknowledge(items) {
  for (const { id } of items) acknowledged.add(id);
  await request("mutation ($ids: [ID!]!) { acknowledge(ids: $ids) }", { ids: items.map(({ id }) => id) });
  await inbox.load();
}

/** @param {string} id A channel's. */
export const releaseHeld = (id) => request("mutation ($id: ID!) { releaseHeld(channelId: $id) }", { id });

/** @param {Account} agent */
export const haltOf = (agent) =>
  blockers.value.find((blocker) => blocker.reason === "HALT" && blocker.agent.id === agent.id);
