/** @import { Unsent } from "../state/outbox.js" */
import { withoutAskState } from "../conversation/ask-card.js";
import { repliedTo } from "../conversation/ask-context.js";
import { deletedWithWords, howItEnded, lookUpDraftedAsks, unsentIn, unsentWords } from "../conversation/ask-outcome.js";
import { messageBody, messageHeader, unsentElement } from "../conversation/message.js";
import { watch } from "../lib/cell.js";
import { h, redraw } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { time } from "../lib/time.js";
import { countOf } from "../lib/words.js";
import { newAgent } from "../settings/agent-dialogs.js";
import { endings } from "../state/ask-endings.js";
import {
  acknowledge,
  acknowledged,
  asks,
  blockers,
  haltOf,
  inbox,
  inboxCountText,
  needCount,
  releaseHeld,
} from "../state/attention.js";
import { channels, counts, homeOf, channelLabel, roster } from "../state/directory.js";
import { draftOf } from "../state/drafts.js";
import { REASON_PHRASES, canNotify, notifying, setNotifying } from "../state/notifications.js";
import { outbox } from "../state/outbox.js";
import { viewer } from "../state/viewer.js";
import { button, emptyState, pill } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { columnPage, goneCard, sectionHead } from "../ui/page.js";
import { avatar, nameplate } from "../ui/people.js";
import { steadyList } from "../ui/steady-list.js";
import { stallCard, stalledAgents } from "./stall-card.js";

/**
 * A heading or a card. `data` is all that `draw` depends on, and `gone` draws what stands in its place afterwards.
 * @typedef {{id: string, heading?: boolean, data?: unknown, draw: () => HTMLElement, gone?: () => Row}} Row
 */

/** @type {View} */
export async function needsMeView(page, _, signal) {
  const scroller = h("div", "scroller");
  const list = steadyList(
    scroller,
    { draw: (/** @type {Row} */ row) => row.draw(), whenGone: (row) => row.gone?.() ?? row },
    signal,
  );
  const more = h("p", "muted");
  const empty = h("div");
  const notify = button([icon("bell"), "Notify me"], () => setNotifying(true));
  /** @type {PendingAsk[]} */
  let shownAsks = [];

  /** An ask that ended without her answer stays for as long as this view is open, with her words. */
  function asksToShow() {
    const endedWithDraft = shownAsks.filter((ask) => {
      return !asks.value.some(({ id }) => id === ask.id) && unsentIn(endings.value.get(ask.id) ?? ask).length;
    });
    return (shownAsks = [...endedWithDraft, ...asks.value].sort((a, b) => Number(a.id) - Number(b.id)));
  }

  function draw() {
    const { alarms, notices, total } = inbox.value;
    const guards = trippedGuards();
    const stalls = stalledAgents();
    // Its channel may be closed to the viewer by now, and then this is the only place to find it.
    const refused = outbox.value.filter((unsent) => unsent.refused);
    const having = (/** @type {InboxItem["reason"]} */ wanted) => alarms.filter(({ reason }) => reason === wanted);
    const markAll = () => button("Mark all done", () => acknowledge(inbox.value.notices), "text-button");
    const listed = asksToShow();
    const orphans = deletedWithWords().filter((ask) => !listed.some(({ id }) => id === ask.id));
    list.show([
      ...headed("Not sent", [...refused.map(refusedRow), ...orphans.map(orphanRow)]),
      ...headed("Asks", listed.map(askRow), () => h("span", "muted", "Oldest first")),
      ...headed("Stopped or held", [
        ...stalls.map(stallRow),
        ...having("HALT").map(haltRow),
        ...guards.map(loopGuardRow),
      ]),
      ...headed("From the server", having("NOTICE").map(noticeRow)),
      ...headed("Mentions and replies", notices.map(mentionRow), markAll),
    ]);
    empty.hidden = needCount() + stalls.length + guards.length + refused.length + orphans.length > 0;
    notify.hidden = !canNotify || notifying.value;
    const unshown = total - alarms.length - notices.length;
    more.textContent = unshown ? `${inboxCountText(unshown)} more will appear as you clear these.` : "";
    redraw(empty, roster.value.length > 0, allClear);
  }

  const { needsCurrentPassword, isBootstrapAdmin } = viewer.value;
  const passwordAdvice =
    !needsCurrentPassword &&
    !isBootstrapAdmin &&
    h(
      "p",
      "notice",
      icon("key"),
      h("span", "grow", "To sign in again later, ", h("a", { href: href("settings") }, "set a password"), "."),
    );
  const head = { title: "Needs me", actions: [list.tidyButton, notify], scroller };
  columnPage(page, signal, head, passwordAdvice, list.element, more, empty);
  watch([asks, endings, inbox, blockers, counts, channels, roster, notifying, outbox], draw, signal);
  lookUpDraftedAsks();
}

/** @param {string} title @param {Row[]} rows @param {() => Child} [actions] @returns {Row[]} */
const headed = (title, rows, actions) =>
  rows.length ? [{ id: title, heading: true, draw: () => sectionHead(title, actions?.()) }, ...rows] : [];

/** @param {string} id @param {unknown} data @param {() => HTMLElement} draw @param {string} ending @returns {Row} */
function cardRow(id, data, draw, ending) {
  return { id, data, draw, gone: () => ({ id, draw: () => goneCard(acknowledged.has(id) ? "Dismissed." : ending) }) };
}

/** @param {Unsent} unsent */
const refusedRow = (unsent) => cardRow(unsent.key, unsent, () => refusedItem(unsent), "Sent again, or discarded.");

/** @param {InboxItem} item */
const haltRow = (item) =>
  cardRow(
    item.id,
    [item, haltOf(item.from)],
    () => haltItem(item),
    `The halt of ${item.from.displayName} no longer needs you.`,
  );

/** @param {ReturnType<typeof stalledAgents>[number]} stall */
const stallRow = (stall) =>
  cardRow(`stall-${stall.agent.id}`, stall, () => stallCard(stall), `${stall.agent.displayName} is no longer stalled.`);

/** @param {ReturnType<typeof trippedGuards>[number]} guard */
const loopGuardRow = (guard) =>
  cardRow(`guard-${guard.id}`, guard, () => loopGuardItem(guard), "Nothing is held back there now.");

/** @param {InboxItem} item */
const noticeRow = (item) => cardRow(item.id, item, () => noticeItem(item), "Dismissed elsewhere.");

/** @param {InboxItem} item */
function mentionRow(item) {
  const data = { ...item, message: item.message && withoutAskState(item.message) };
  return cardRow(
    item.id,
    data,
    () => mentionItem(item),
    `What ${item.from.displayName} wrote was read elsewhere, or deleted.`,
  );
}

/** Its card says how it ended, unless its words are no longer hers to see. @param {PendingAsk} ask @returns {Row} */
function askRow(ask) {
  const id = `ask-${ask.id}`;
  const ended = endings.value.get(ask.id);
  const gone = () => askRow(ask);
  if (ended === null)
    return { id, gone, data: "lost", draw: () => goneCard("You no longer take part in this ask's channel.") };
  if (ended?.cancelReason === "MESSAGE_DELETED")
    return { id, gone, data: "deleted", draw: () => deletedAskItem(ended) };
  return { id, gone, data: [withoutAskState(ask.message), channelLabel(ask.channelId)], draw: () => askItem(ask) };
}

/** Her words for an ask whose message is deleted stay until she discards them. @param {Ask} ask */
function orphanRow(ask) {
  function discard() {
    draftOf(ask.channelId, ask.id).write(null);
    endings.set(endings.value);
  }
  const draw = () => deletedAskItem(ask, h("div", "buttons", button("Discard", discard)));
  return cardRow(`unsent-${ask.id}`, null, draw, "Discarded.");
}

/** @param {Ask} ask @param {Child} [actions] */
function deletedAskItem(ask, actions) {
  return goneCard(
    `The ask of ${ask.author.displayName} is cancelled. ${howItEnded(ask)}`,
    unsentIn(ask).map(unsentWords),
    actions,
  );
}

function allClear() {
  if (roster.value.length) {
    const fleet = h("a", { class: "button", href: href("fleet") }, "See the fleet");
    return emptyState(
      "check",
      "Nothing needs you",
      "Questions, stopped agents and mentions appear here as they happen.",
      fleet,
    );
  }
  const advice = "Give it a handle, paste its set-up into your coding agent, and its questions will arrive here.";
  return emptyState("fleet", "Connect your first agent", advice, button("Create an agent", newAgent, "button primary"));
}

/** @param {Unsent} unsent */
const refusedItem = (unsent) =>
  h(
    "article",
    "card",
    h(
      "a",
      { class: "place", href: href(`channel/${unsent.post.channelId}`) },
      `To ${channelLabel(unsent.post.channelId)}`,
    ),
    unsentElement(unsent),
  );

/** An ask under the text and files that came with it. @param {PendingAsk} ask */
function askItem({ message, ...ask }) {
  const blocks = message.blocks.filter((block) => block.__typename !== "Ask" || block.id === ask.id);
  return h(
    "article",
    "card",
    messageHeader(message),
    message.replyTo && repliedTo(message.replyTo),
    messageBody(message, blocks),
  );
}

/** @param {InboxItem} item */
function haltItem(item) {
  const [halt, home] = [haltOf(item.from), homeOf(item.from)];
  return h(
    "article",
    "card",
    h(
      "div",
      "origin",
      avatar(item.from),
      h("div", "grow", h("div", "byline", nameplate(item.from)), h("span", "place", time(item.createdAt, "ago"))),
      pill([icon("stop"), "Halted"], "blocked"),
    ),
    h(
      "div",
      "buttons",
      home && h("a", { class: "button primary", href: href(`channel/${home.id}`) }, "Message it"),
      button("Dismiss", () => acknowledge([item])),
    ),
    // Below the buttons, since it is read apart from the item, and the agent may reword it.
    h("p", "plain", halt?.what ?? "It gave no reason.", " ", halt?.ref && pill(halt.ref)),
  );
}

/** Reading a channel acknowledges its guard's item, but the guard is shown for as long as it holds. */
const trippedGuards = () =>
  channels.value
    .map(({ id }) => ({
      id,
      place: channelLabel(id),
      held: counts.value[id]?.heldCount ?? 0,
      items: inbox.value.alarms.filter(({ message }) => message?.channelId === id),
    }))
    .filter(({ held, items }) => held || items.length);

/** @param {{id: string, place: string, held: number, items: InboxItem[]}} guard */
function loopGuardItem({ id, place, held, items }) {
  return h(
    "article",
    "card",
    h("div", "origin", h("span", "name grow", place), pill([icon("alert"), "Loop guard"], "waiting")),
    h(
      "p",
      {},
      `Agents have been talking here with no person taking part. The guard is holding ${countOf(held, "message")} back from their inboxes.`,
    ),
    h(
      "div",
      "buttons",
      button("Release", () => releaseHeld(id), "button primary"),
      h("a", { class: "button", href: href(`channel/${id}`) }, "Read first"),
      items.length > 0 && button("Keep holding", () => acknowledge(items)),
    ),
  );
}

/** @param {InboxItem} item */
const noticeItem = (item) =>
  h(
    "article",
    "card",
    h("div", "origin", h("span", "name grow", "Crewline"), h("span", "place", time(item.createdAt, "ago"))),
    h("p", "plain", item.notice),
    h(
      "div",
      "buttons",
      button("Dismiss", () => acknowledge([item])),
    ),
  );

/** @param {InboxItem} item */
function mentionItem(item) {
  const message = /** @type {Message} */ (item.message);
  const head = messageHeader(message, REASON_PHRASES[item.reason], item.from);
  head.append(button([icon("check"), "Done"], () => acknowledge([item])));
  return h("article", "card", head, messageBody(message));
}
