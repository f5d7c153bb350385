// What needs the viewer.

import { MORE, request, requestAll } from "../api/client.js";
import { ACCOUNT, ASK, MESSAGE } from "../api/fragments.js";
import { onEvent } from "../api/live.js";
import { Resource } from "../api/resource.js";
import { RESHAPED } from "./directory.js";

const NOTICES_SHOWN = 50;
const ITEM = `id reason notice createdAt from { ${ACCOUNT} } message { ${MESSAGE} }`;

/** The pending asks that the viewer may answer, oldest first. */
export const asks = new Resource(
  /** @type {PendingAsk[]} */ ([]),
  () =>
    requestAll(`query ($after: String) { page: asks(forMe: true, first: 50, after: $after) {
      ${MORE} nodes { ${ASK} message { ${MESSAGE} } replies { id text author { ${ACCOUNT} } blocks { __typename } } } } }`),
  RESHAPED,
);

/** Halts, loop guards and the server's notices are read apart, so that no pile of mentions hides them. */
export const inbox = new Resource(
  { alarms: /** @type {InboxItem[]} */ ([]), notices: /** @type {InboxItem[]} */ ([]), total: 0 },
  async () => {
    const { alarms, notices } = await request(`{
      alarms: inbox(reasons: [HALT, LOOP_GUARD, NOTICE], first: 100) { totalCount nodes { ${ITEM} } }
      notices: inbox(reasons: [MENTION, REPLY, DIRECT, SUBSCRIBED, ANSWER], first: ${NOTICES_SHOWN}) {
        totalCount nodes { ${ITEM} } }
    }`);
    return { alarms: alarms.nodes, notices: notices.nodes, total: alarms.totalCount + notices.totalCount };
  },
  ["InboxChanged", ...RESHAPED],
);

export const blockers = new Resource(
  /** @type {Blocker[]} */ ([]),
  async () =>
    (
      await request(`{ blockers {
      agent { ${ACCOUNT} } on { ${ACCOUNT} } reason since what ref taskKey inCycle
      ask { id mayAnswer channelId to { ${ACCOUNT} } }
    } }`)
    ).blockers,
  ["AgentBoardChanged", ...RESHAPED],
);

onEvent(["MessagePosted", "MessageUpdated"], ({ message }) => {
  if (!message) return;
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
