// The rows of Needs me, and their order.

/** @import { StalledAgent, TrippedGuard, WaitingAgent } from "../state/needs.js" */
/** @import { Unsent } from "../state/outbox.js" */
import { withoutAskState } from "../conversation/ask-card.js";
import { deletedWithWords } from "../conversation/ask-outcome.js";
import { h } from "../lib/dom.js";
import { endings } from "../state/ask-endings.js";
import { acknowledged, haltOf, inbox } from "../state/attention.js";
import { channelLabel } from "../state/directory.js";
import { draftOf } from "../state/drafts.js";
import { agentsBehind, agentsWaitingOnMe, alarmsOf, stalledAgents, trippedGuards } from "../state/needs.js";
import { outbox } from "../state/outbox.js";
import { button } from "../ui/controls.js";
import { goneCard } from "../ui/page.js";
import {
  deletedAskCard,
  haltCard,
  loopGuardCard,
  mentionCard,
  noticeCard,
  pendingAskCard,
  refusedCard,
  waitCard,
  workNewsCard,
} from "./need-cards.js";
import { stallCard } from "./stall-card.js";

/** An ask with less time left than this is urgent. */
const SOON = 60 * 60_000;

/**
 * A heading or a card.
 * @typedef {object} Row
 * @property {string} id
 * @property {() => HTMLElement} draw
 * @property {unknown} [data] All that `draw` depends on.
 * @property {() => Row} [gone] What stands in its place afterwards.
 * @property {boolean} [heading]
 * @property {boolean} [isAsk]
 * @property {InboxItem[]} [items] What she acknowledges to clear it.
 * @property {number} [deadline] If it is soon.
 * @property {number} [behind] How many other agents wait on it.
 */

/** @typedef {{title: string, label: string, rows: Row[], hint?: string, clearAll?: string}} Section */

/** Those that have rows, the most pressing first. @param {PendingAsk[]} asks Oldest first. @returns {Section[]} */
export function sectionsOfNeeds(asks) {
  // Its channel may be closed to the viewer by now, and then this is the only place to find it.
  const refused = outbox.value.filter((unsent) => unsent.refused);
  const orphans = deletedWithWords().filter((ask) => !asks.some(({ id }) => id === ask.id));
  const asked = asks.map(askRow);
  const stopped = [
    ...stalledAgents().map(stallRow),
    ...alarmsOf("HALT").map(haltRow),
    ...agentsWaitingOnMe().map(waitRow),
    ...trippedGuards().map(loopGuardRow),
  ];
  const urgent = [...stopped, ...asked]
    .filter(({ deadline, behind }) => deadline || behind)
    .sort((a, b) => (a.deadline ?? Infinity) - (b.deadline ?? Infinity) || (b.behind ?? 0) - (a.behind ?? 0));
  const notUrgent = (/** @type {Row[]} */ rows) => rows.filter((row) => !urgent.includes(row));
  // What is done asks nothing of her, so it comes last.
  const isDone = (/** @type {InboxItem} */ { workItem }) => Number(workItem?.state === "DONE");
  const work = inbox.value.notices.filter(({ reason }) => reason === "WORK").sort((a, b) => isDone(a) - isDone(b));
  const mentions = inbox.value.notices.filter(({ reason }) => reason !== "WORK");
  /** @type {Section[]} */
  const sections = [
    { title: "Not sent", label: "not sent", rows: [...refused.map(refusedRow), ...orphans.map(orphanRow)] },
    { title: "Urgent", label: "urgent", rows: urgent, hint: "Ends soon, or blocks other agents" },
    { title: "Stopped or held", label: "stopped", rows: notUrgent(stopped), clearAll: "Clear all" },
    { title: "Asks", label: "to answer", rows: notUrgent(asked), hint: "Oldest first" },
    { title: "Work", label: "on work", rows: work.map(workNewsRow), clearAll: "Clear all" },
    {
      title: "From the server",
      label: "from the server",
      rows: alarmsOf("NOTICE").map(noticeRow),
      clearAll: "Clear all",
    },
    {
      title: "Mentions and replies",
      label: "to read",
      rows: mentions.map(mentionRow),
      clearAll: "Mark all done",
    },
  ];
  return sections.filter(({ rows }) => rows.length);
}

/** @param {string} id @param {unknown} data @param {() => HTMLElement} draw @param {string} ending @returns {Row} */
function cardRow(id, data, draw, ending) {
  return { id, data, draw, gone: () => ({ id, draw: () => goneCard(acknowledged.has(id) ? "Dismissed." : ending) }) };
}

/** @param {InboxItem} item @param {unknown} data @param {(item: InboxItem) => HTMLElement} draw @param {string} ending */
const itemRow = (item, data, draw, ending) => ({ ...cardRow(item.id, data, () => draw(item), ending), items: [item] });

/** @param {Account} agent One that cannot go on. @param {Row} row @returns {Row} */
function blocking(agent, row) {
  const behind = agentsBehind(agent);
  return { ...row, behind, data: [row.data, behind] };
}

/** @param {Unsent} unsent */
const refusedRow = (unsent) => cardRow(unsent.key, unsent, () => refusedCard(unsent), "Sent again, or discarded.");

/** @param {InboxItem} item */
function haltRow(item) {
  const ending = `The halt of ${item.from.displayName} no longer needs you.`;
  const row = itemRow(item, [item, haltOf(item.from)], haltCard, ending);
  return blocking(item.from, row);
}

/** @param {StalledAgent} stall */
function stallRow(stall) {
  const { agent, items, setAside } = stall;
  const id = `stall-${agent.id}`;
  const dismissed = () => items.some((item) => acknowledged.has(item.id));
  const ending = () => goneCard(dismissed() ? "Dismissed." : `${agent.displayName} is no longer stalled.`);
  const row = { id, data: stall, draw: () => stallCard(stall), gone: () => ({ id, draw: ending }) };
  return blocking(agent, { ...row, items: setAside.length ? [] : items });
}

/** @param {WaitingAgent} waiting */
function waitRow(waiting) {
  const { agent } = waiting;
  const ending = `${agent.displayName} no longer waits on you.`;
  const row = cardRow(`wait-${agent.id}`, waiting.waits, () => waitCard(waiting), ending);
  return blocking(agent, row);
}

/** @param {TrippedGuard} guard */
const loopGuardRow = (guard) =>
  cardRow(`guard-${guard.id}`, guard, () => loopGuardCard(guard), "Nothing is held back there now.");

/** @param {InboxItem} item */
const noticeRow = (item) => itemRow(item, item, noticeCard, "Dismissed elsewhere.");

/** @param {InboxItem} item */
const workNewsRow = (item) => itemRow(item, item, workNewsCard, "This no longer needs you.");

/** @param {InboxItem} item */
function mentionRow(item) {
  const data = { ...item, message: item.message && withoutAskState(item.message) };
  const ending = `What ${item.from.displayName} wrote was read elsewhere, or deleted.`;
  return itemRow(item, data, mentionCard, ending);
}

/** Its card says how it ended, unless its words are no longer hers to see. @param {PendingAsk} ask @returns {Row} */
function askRow(ask) {
  const row = { id: `ask-${ask.id}`, gone: () => askRow(ask) };
  const ended = endings.value.get(ask.id);
  if (ended === null)
    return { ...row, data: "lost", draw: () => goneCard("You no longer take part in this ask's channel.") };
  if (ended?.cancelReason === "MESSAGE_DELETED") return { ...row, data: "deleted", draw: () => deletedAskCard(ended) };
  const expiry = ask.expiresAt ? Date.parse(ask.expiresAt) : Infinity;
  return {
    ...row,
    isAsk: true,
    data: [withoutAskState(ask.message), channelLabel(ask.channelId)],
    draw: () => pendingAskCard(ask),
    deadline: expiry - Date.now() < SOON ? expiry : undefined,
    behind: agentsBehind(ask.author),
  };
}

/** Her words for an ask whose message is deleted stay until she discards them. @param {Ask} ask */
function orphanRow(ask) {
  function discard() {
    draftOf(ask.channelId, ask.id).write(null);
    endings.set(endings.value);
  }
  const draw = () => deletedAskCard(ask, h("div", "buttons", button("Discard", discard)));
  return cardRow(`unsent-${ask.id}`, null, draw, "Discarded.");
}
