// What needs the viewer's attention: asks, inbox items and blocked agents.

import { allPages, request } from "../api/client.js";
import { onEvent } from "../api/live.js";
import { Resource } from "../api/resource.js";
import { numerals } from "../lib/words.js";

const ASKS = "query ($after: String) { asks(forMe: true, first: 50, after: $after) { ...AskPage } }";
const INBOX = "query { ...Inbox }";
const INBOX_PAUSE = 1_000;
const BLOCKERS_PAUSE = 2_000;
/** The server stops counting an inbox here. */
const COUNT_LIMIT = 1_000;

/** The pending asks that the viewer may answer, oldest first. */
export const asks = new Resource(
  /** @type {PendingAsk[]} */ ([]),
  (startup) => allPages(async (after) => (await request(ASKS, { after })).asks, startup?.asks),
  [],
);

export const inbox = new Resource(
  {
    alarms: /** @type {InboxItem[]} */ ([]),
    notices: /** @type {InboxItem[]} */ ([]),
    setAside: /** @type {SetAsideItem[]} */ ([]),
    total: 0,
  },
  async (startup) => {
    const { alarms, notices, work, setAsideItems } = startup ?? (await request(INBOX));
    return {
      alarms: alarms.nodes,
      notices: [...work.nodes, ...notices.nodes],
      setAside: setAsideItems.nodes,
      total: alarms.totalCount + work.totalCount + notices.totalCount,
    };
  },
  ["InboxChanged"],
  undefined,
  INBOX_PAUSE,
);

export const blockers = new Resource(
  /** @type {Blocker[]} */ ([]),
  async (startup) => (startup ?? (await request("query { blockers { ...Blocker } }"))).blockers,
  ["WorkItemChanged", "LeasesChanged"],
  undefined,
  BLOCKERS_PAUSE,
);

/** The agents whose board, when last heard of, had a halt or a wait. @type {Set<string>} */
const waitingAgents = new Set();

onEvent(["AgentBoardChanged"], ({ board: { agent, halt, tasks } }) => {
  const waited =
    waitingAgents.delete(agent.id) || blockers.value.some((one) => one.reason !== "ASK" && one.agent.id === agent.id);
  if (halt || tasks.some(({ waiting }) => waiting.length)) waitingAgents.add(agent.id);
  if (waited || waitingAgents.has(agent.id)) blockers.invalidate();
});

onEvent(["AccountChanged"], () => blockers.value.some(({ absentAgent }) => absentAgent) && blockers.invalidate());

onEvent(["WorkItemChanged"], () => inbox.value.notices.some(({ workItem }) => workItem) && inbox.invalidate());

onEvent(["MessagePosted", "MessageUpdated"], ({ message }) => {
  if (message.state === "DELETED" || message.blocks.some((block) => block.__typename === "Ask")) {
    asks.invalidate();
    blockers.invalidate();
  }
  if (asks.value.some(({ messageId }) => messageId === message.replyTo?.id)) asks.invalidate();
  if (inbox.value.notices.some((item) => item.message?.id === message.id)) inbox.invalidate();
});

/** A count that includes the inbox, with "+" if there may be more. @param {number} count */
export const inboxCountText = (count) => `${numerals.format(count)}${inbox.value.total >= COUNT_LIMIT ? "+" : ""}`;

/** The ids of the items that she has acknowledged in this page. @type {Set<string>} */
export const acknowledged = new Set();

/** @param {InboxItem[]} items */
export async function acknowledge(items) {
  for (const { id } of items) acknowledged.add(id);
  await request("mutation ($ids: [ID!]!) { acknowledge(ids: $ids) }", { ids: items.map(({ id }) => id) });
  await inbox.load();
}

/** @param {string} id A channel's. */
export async function releaseHeld(id) {
  const released = (await request("mutation ($id: ID!) { releaseHeld(channelId: $id) }", { id })).releaseHeld;
  if (!released) throw new Error("Nothing was held there any more.");
}

/** @param {Account} agent */
export const haltOf = (agent) =>
  blockers.value.find((blocker) => blocker.reason === "HALT" && blocker.agent.id === agent.id);
