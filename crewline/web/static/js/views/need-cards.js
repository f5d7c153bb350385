// The cards of Needs me.

/** @import { TrippedGuard, WaitingAgent } from "../state/needs.js" */
/** @import { Unsent } from "../state/outbox.js" */
import { repliedTo } from "../conversation/ask-context.js";
import { howItEnded, unsentIn, unsentWords } from "../conversation/ask-outcome.js";
import { messageBody, messageHeader, unsentElement } from "../conversation/message.js";
import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { time } from "../lib/time.js";
import { countOf } from "../lib/words.js";
import { acknowledge, haltOf, releaseHeld } from "../state/attention.js";
import { channelLabel, homeOf } from "../state/directory.js";
import { agentsBehind } from "../state/needs.js";
import { REASON_PHRASES } from "../state/notifications.js";
import { button, pill } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { goneCard } from "../ui/page.js";
import { avatar, nameplate } from "../ui/people.js";
import { workLine } from "../work/cards.js";

/** @param {Child[]} content */
const card = (...content) => h("article", "card", content);

/** @param {InboxItem} item */
const dismissButton = (item) => button("Dismiss", () => acknowledge([item]));

/** @param {Unsent} unsent */
export function refusedCard(unsent) {
  const { channelId } = unsent.post;
  const place = h("a", { class: "place", href: href(`channel/${channelId}`) }, `To ${channelLabel(channelId)}`);
  return card(place, unsentElement(unsent));
}

/** An ask under the text and files that came with it. @param {PendingAsk} ask */
export function pendingAskCard({ message, ...ask }) {
  const blocks = message.blocks.filter((block) => block.__typename !== "Ask" || block.id === ask.id);
  return card(
    messageHeader(message),
    message.replyTo && repliedTo(message.replyTo),
    messageBody(message, { blocks, foldsText: true }),
  );
}

/** @param {Ask} ask @param {Child} [actions] */
export const deletedAskCard = (ask, actions) =>
  goneCard(
    `The ask of ${ask.author.displayName} is cancelled. ${howItEnded(ask)}`,
    unsentIn(ask).map(unsentWords),
    actions,
  );

/**
 * An agent that cannot go on. Why stands below the buttons, since the agent may reword it.
 * @param {Account} agent @param {string} since @param {Child} state @param {Child} action @param {Child} why
 */
function stoppedCard(agent, since, state, action, why) {
  const [home, behind] = [homeOf(agent), agentsBehind(agent)];
  const facts = h("div", "place clip", time(since, "ago"), behind > 0 && ` · blocks ${countOf(behind, "other")}`);
  return card(
    h("div", "origin", avatar(agent), h("div", "grow", h("div", "byline", nameplate(agent)), facts), state),
    h(
      "div",
      "buttons",
      home && h("a", { class: "button primary", href: href(`channel/${home.id}`) }, "Message it"),
      h("a", { class: "button", href: href("fleet", { agent: agent.handle }) }, "Its board"),
      action,
    ),
    why,
  );
}

/** @param {string} words @param {string | null} [ref] */
const reasonLine = (words, ref) => h("p", "plain", words, " ", ref && pill(ref));

/** @param {InboxItem} item */
export function haltCard(item) {
  const halt = haltOf(item.from);
  const why = reasonLine(halt?.what ?? "It gave no reason.", halt?.ref);
  return stoppedCard(item.from, item.createdAt, pill([icon("stop"), "Halted"], "blocked"), dismissButton(item), why);
}

/** It has no Dismiss, since it stays for as long as the board says so. @param {WaitingAgent} waiting */
export function waitCard({ agent, waits }) {
  const why = waits.map(({ what, taskKey, ref }) => reasonLine(what ?? `Its task “${taskKey}” waits on you.`, ref));
  return stoppedCard(agent, waits[0].since, pill([icon("clock"), "Waits on you"], "waiting"), null, why);
}

/** @param {TrippedGuard} guard */
export const loopGuardCard = ({ id, place, held, items }) =>
  card(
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

/** @param {InboxItem} item */
export const noticeCard = (item) =>
  card(
    h("div", "origin", h("span", "name grow", "Crewline"), h("span", "place", time(item.createdAt, "ago"))),
    h("p", "plain", item.notice),
    h("div", "buttons", dismissButton(item)),
  );

/** @param {InboxItem} item */
export const workNewsCard = (item) =>
  card(
    h(
      "div",
      "origin",
      h("div", "grow", h("div", "byline", nameplate(item.from)), h("div", "place", time(item.createdAt, "ago"))),
      dismissButton(item),
    ),
    h("p", "plain", item.notice),
    item.workItem && workLine(item.workItem),
  );

/** @param {InboxItem} item */
export function mentionCard(item) {
  const message = /** @type {Message} */ (item.message);
  const head = messageHeader(message, REASON_PHRASES[item.reason], item.from);
  head.append(button([icon("check"), "Done"], () => acknowledge([item])));
  return card(head, messageBody(message, { foldsText: true }));
}
