import { messageBody, origin, unsentElement } from "../conversation/message.js";
import { watch } from "../lib/cell.js";
import { h, redraw, sync } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { time } from "../lib/time.js";
import { counted } from "../lib/words.js";
import { newAgent } from "../settings/agent-dialogs.js";
import { acknowledge, asks, blockers, haltOf, inbox, needCount, releaseHeld } from "../state/attention.js";
import { channels, counts, homeOf, placeName, roster } from "../state/directory.js";
import { HAPPENED, canNotify, notifying, setNotifying } from "../state/notifications.js";
import { outbox } from "../state/outbox.js";
import { viewer } from "../state/viewer.js";
import { button, emptyState, pill } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { columnPage, section } from "../ui/page.js";
import { avatar, nameplate } from "../ui/people.js";

/** @type {View} */
export async function needsMeView(page, _, signal) {
  const [refusedList, askList, alarmList, noticeList] = Array.from({ length: 4 }, () => h("div", "cards"));
  const more = h("p", "muted");
  const empty = h("div");
  const sections = {
    refused: section("Not sent", null, refusedList),
    asks: section("Asks", h("span", "muted", "Oldest first"), askList),
    alarms: section("Stopped or held", null, alarmList),
    notices: section(
      "Mentions and replies",
      button("Mark all done", () => acknowledge(inbox.value.notices), "text-button"),
      noticeList,
      more,
    ),
  };
  const notify = button([icon("bell"), "Notify me"], () => setNotifying(true));

  function draw() {
    const { alarms, notices, total } = inbox.value;
    const guards = trippedGuards();
    // Its channel may be closed to the viewer by now, and then this is the only place to find it.
    const refused = outbox.value.filter((unsent) => unsent.refused);
    sections.refused.hidden = !refused.length;
    sections.asks.hidden = !asks.value.length;
    sections.alarms.hidden = !alarms.length && !guards.length;
    sections.notices.hidden = !notices.length;
    empty.hidden = needCount() + guards.length + refused.length > 0;
    notify.hidden = !canNotify || notifying.value;
    const unshown = total - alarms.length - notices.length;
    more.textContent = unshown ? `${unshown.toLocaleString()} more will appear as you clear these.` : "";

    sync(
      refusedList,
      refused.map((unsent) => ({ ...unsent, id: unsent.key })),
      refusedItem,
    );
    const before = askList.childElementCount;
    sync(
      askList,
      asks.value.map((ask) => ({ ...ask, place: placeName(ask.channelId) })),
      askItem,
    );
    // The next ask moves under the finger, where a second tap would answer it unread.
    if (askList.childElementCount < before)
      askList.animate({ opacity: [0.4, 1], pointerEvents: ["none", "none"] }, 500);
    const halts = alarms
      .filter(({ reason }) => reason === "HALT")
      .map((item) => ({ ...item, halt: haltOf(item.from) }));
    sync(alarmList, [...halts, ...guards], (alarm) => ("held" in alarm ? loopGuardItem(alarm) : haltItem(alarm)));
    sync(noticeList, notices, noticeItem);
    redraw(empty, roster.value.length > 0, allClear);
  }
  watch([asks, inbox, blockers, counts, channels, roster, notifying, outbox], draw, signal);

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
  columnPage(page, signal, { title: "Needs me", actions: notify }, passwordAdvice, Object.values(sections), empty);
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
      `To ${placeName(unsent.post.channelId)}`,
    ),
    unsentElement(unsent),
  );

/** An ask under the text and files that came with it. @param {Ask & {message: Message}} ask */
function askItem({ message, ...ask }) {
  const blocks = message.blocks.filter((block) => block.__typename !== "Ask" || block.id === ask.id);
  return h("article", "card", origin(message), messageBody(message, blocks));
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
    h("p", "plain", halt?.what ?? "It gave no reason.", " ", halt?.ref && pill(halt.ref)),
    h(
      "div",
      "buttons",
      home && h("a", { class: "button primary", href: href(`channel/${home.id}`) }, "Message it"),
      button("Dismiss", () => acknowledge([item])),
    ),
  );
}

/** Reading a channel acknowledges its guard's item, but the guard is shown for as long as it holds. */
const trippedGuards = () =>
  channels.value
    .map(({ id }) => ({
      id,
      place: placeName(id),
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
      `Agents have been talking here with no person taking part. The guard is holding ${counted(held, "message")} back from their inboxes.`,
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
function noticeItem(item) {
  const message = /** @type {Message} */ (item.message);
  const head = origin(message, HAPPENED[item.reason], item.from);
  head.append(button([icon("check"), "Done"], () => acknowledge([item])));
  return h("article", "card", head, messageBody(message));
}
