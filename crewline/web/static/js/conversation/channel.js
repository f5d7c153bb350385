// A channel's page, and the links that lead into it.

import { request } from "../api/client.js";
import { onEvent, onMessage } from "../api/live.js";
import { watch } from "../lib/cell.js";
import { fill, h, redraw } from "../lib/dom.js";
import { go, href, reopen, replaceRoute } from "../lib/route.js";
import { countOf } from "../lib/words.js";
import { archivedNotice, channelSettings, membersOf, openMembers, reclaimOffer } from "../settings/membership.js";
import { asks } from "../state/attention.js";
import { blockers } from "../state/attention.js";
import { channelById, channels, roster, statusOf, titleOf } from "../state/directory.js";
import { gatherDrafts } from "../state/message-drafts.js";
import { lastSent } from "../state/outbox.js";
import { FollowedTopic, isSameName, topicsOf } from "../state/topics.js";
import { channelMark } from "../ui/channel-mark.js";
import { button, emptyState, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { columnPage, openChannel, pageTitle, topBar } from "../ui/page.js";
import { showError } from "../ui/toast.js";
import { composer } from "./composer.js";
import { History } from "./history.js";
import { editMessage, isEditable } from "./message-actions.js";
import { openPins } from "./pins.js";
import { timeline } from "./timeline.js";
import { topicBar } from "./topics.js";

const FIND_ASK = "query ($id: ID!) { found: ask(id: $id) { id: messageId channelId } }";
const FIND_MESSAGE = "query ($id: ID!) { found: message(id: $id) { id channelId } }";
/** Where the server writes a line for each change of a work item. */
const WORK_TOPIC = "work";

/** @type {View} */
export const channelView = (page, { id, query }, signal) =>
  showChannel(page, id, query.get("topic"), undefined, signal);

/** `#/message/<id>` and `#/ask/<id>`. @type {View} */
export async function linkedView(page, { name, id }, signal) {
  const pending = name === "ask" ? asks.value.find((ask) => ask.id === id) : undefined;
  const found = pending?.message ?? (await request(name === "ask" ? FIND_ASK : FIND_MESSAGE, { id })).found;
  if (found) await showChannel(page, found.channelId, null, found.id, signal);
  else notFound(page, signal);
}

/** @param {HTMLElement} page @param {AbortSignal} signal */
function notFound(page, signal) {
  const advice = "It does not exist, or it is in a channel where you take no part. Ask a member to add you.";
  columnPage(page, signal, { title: "Not found" }, emptyState("search", "Nothing here for you", advice));
}

/**
 * @param {HTMLElement} page @param {string} id @param {string | null} topic
 * @param {string | undefined} target A message to show. @param {AbortSignal} signal
 */
async function showChannel(page, id, topic, target, signal) {
  if (!channelById(id)) await channels.load();
  if (signal.aborted) return;
  const channel = channelById(id);
  const accessState = () => `${channelById(id)?.joined} ${channelById(id)?.archived}`;
  const opened = accessState();
  channels.listen(() => accessState() !== opened && reopen(), signal);
  if (!channel) return notFound(page, signal);
  openChannel.set(id);
  signal.addEventListener("abort", () => openChannel.set(""));
  fill(page, header(id, signal));
  if (!channel.joined) return page.append(invitation(channel));

  const history = new History(id, topic);
  const topics = topicsOf(id, signal);
  const members = membersOf(id, signal);
  onMessage((message, isNew) => history.apply(message, isNew), signal);
  onEvent(["AccountChanged"], ({ account }) => history.renameAuthor(account), signal);
  // Show a sent message at once, unless the subscription has delivered it already, perhaps in a newer state.
  lastSent.listen(() => {
    const sent = lastSent.value;
    if (sent && !history.value.some(({ id }) => id === sent.id)) history.apply(sent, true);
  }, signal);
  const viewed = topic ? new FollowedTopic(id, topics, signal) : null;
  followTopics(history, viewed, signal);
  await Promise.all([history.start(target, signal), topics.loadWhenPossible(), members.loadWhenPossible()]);
  await Promise.all([
    topic && viewed?.choose({ id: history.value[0]?.topic.id, name: topic }),
    gatherDrafts(id, topics.value),
  ]);
  if (signal.aborted) return;

  const box = composer(
    {
      channelId: id,
      viewed,
      topics,
      members,
      shown: history,
      onSend(name) {
        if (viewed && !isSameName(name, viewed.value.name)) go(`channel/${id}`, { topic: name });
        else list.showSent().catch(showError);
      },
      onEditLast() {
        const last = history.value.findLast(isEditable);
        if (last) editMessage(last);
      },
    },
    signal,
  );
  const list = timeline(
    history,
    {
      start: beginning(channel, viewed, signal),
      target,
      topics,
      onReply: box.reply,
      onRewrite: box.restore,
    },
    signal,
  );
  const closed = archivedNotice(channel);
  page.append(topicBar(id, topics, viewed, signal), list.element, channel.archived ? closed : box.element);
  if (!channel.archived) box.begin(viewed?.value ?? likelyTopic(history.value, target, topics.value));
  list.begin();
}

/**
 * Keeps the messages and the address right when topics are renamed or merged. The view is not opened
 * again, since she may be typing.
 * @param {History} history @param {FollowedTopic | null} viewed @param {AbortSignal} signal
 */
function followTopics(history, viewed, signal) {
  const { channelId } = history;
  viewed?.listen(() => {
    history.topicId = viewed.value.id;
    if (history.topic === viewed.value.name) return;
    history.topic = viewed.value.name;
    replaceRoute(`channel/${channelId}`, { topic: history.topic });
  }, signal);
  onEvent(
    ["TopicChanged"],
    ({ topic }) => {
      if (topic.channelId !== channelId) return;
      const { id, name } = topic.mergedInto ?? topic;
      history.rename(topic.id, { id, name });
      if (topic.mergedInto && id === viewed?.value.id) history.refresh();
    },
    signal,
  );
}

/** Where to write when all topics are shown: beside a linked message, or in the latest that is not archived. @param {Message[]} shown @param {string | undefined} target @param {Topic[]} active */
function likelyTopic(shown, target, active) {
  const linked = shown.find(({ id }) => id === target);
  const talkedIn = active.find(({ name }) => name !== WORK_TOPIC);
  return linked?.topic ?? talkedIn ?? (active.length ? undefined : shown.at(-1)?.topic) ?? { name: "" };
}

/** @param {string} id @param {AbortSignal} signal */
function header(id, signal) {
  const holder = h("div", "grow");
  function draw() {
    const channel = channelById(id);
    if (!channel) return;
    const entry =
      channel.kind === "HOME" ? roster.value.find(({ agent }) => agent.id === channel.anchor?.id) : undefined;
    const [status, activity] = [entry && statusOf(entry), entry?.activity];
    pageTitle.set(titleOf(channel));
    redraw(holder, [channel, status, activity], () =>
      h(
        "div",
        "channel-head",
        channelMark(channel, status),
        h("h1", "clip", titleOf(channel)),
        h("span", "muted clip grow", activity),
        button([icon("people"), String(channel.members.totalCount)], () => openMembers(channel), "button quiet", {
          "aria-label": countOf(channel.members.totalCount, "member"),
        }),
        channel.joined && [
          iconButton("pin", "Pinned messages", () => openPins(channel)),
          h(
            "a",
            { class: "icon-button", href: href("search", { in: id }), "aria-label": "Search this channel" },
            icon("search"),
          ),
          iconButton("settings", "Channel settings", () => channelSettings(channel)),
        ],
      ),
    );
  }
  watch([channels, roster, blockers], draw, signal);
  return topBar(holder, signal);
}

/** @param {Channel} channel */
function invitation(channel) {
  if (channel.reclaimable) return reclaimOffer(channel);
  if (channel.access !== "PUBLIC") {
    return emptyState("lock", "You are not in this channel", "Ask one of its members to add you.");
  }
  const join = () => request("mutation ($id: ID!) { joinChannel(channelId: $id) { id } }", { id: channel.id });
  return emptyState(
    "hash",
    `Join ${titleOf(channel)}`,
    "It is open to you, with all its history.",
    button("Join", join, "button primary"),
  );
}

/** @param {Channel} channel @param {FollowedTopic | null} viewed @param {AbortSignal} signal */
function beginning(channel, viewed, signal) {
  const advice = {
    HOME: "This agent's home channel. Everything that you write here reaches its inbox.",
    DEFAULT: "Everything that is written here reaches this agent's inbox.",
    DIRECT: "The start of this conversation. Everything here reaches the others' inboxes.",
    CHANNEL: "The start of the channel. Mention a member with @ to reach their inbox.",
  }[channel.kind];
  const title = h("h2", {}, viewed?.value.name ?? titleOf(channel));
  viewed?.listen(() => fill(title, viewed.value.name), signal);
  return [title, h("p", "muted", viewed ? "The start of this topic." : advice)];
}
