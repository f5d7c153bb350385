// The bar of a channel's topics.

/** @import { Cell } from "../lib/cell.js" */
/** @import { FollowedTopic } from "../state/topics.js" */
import { onEvent } from "../api/live.js";
import { watch } from "../lib/cell.js";
import { classes, h, sync } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { placeOf, placesWithDrafts } from "../state/message-drafts.js";
import { badge, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { editTopic, openArchivedTopics } from "./topic-dialogs.js";

/**
 * @param {string} channelId @param {Cell<Topic[]>} topics
 * @param {FollowedTopic | null} viewed Null for all topics. @param {AbortSignal} signal
 */
export function topicBar(channelId, topics, viewed, signal) {
  const chips = h("nav", { class: "topics", "aria-label": "Topics" });
  const drafts = placesWithDrafts(channelId);
  // The bar is always there, and a topic keeps the place that it had first, so that nothing moves when others post.
  /** @type {Map<string, Topic & TopicState>} */
  const shown = new Map();
  /** A list that was read before a merge may arrive after it. @type {Set<string>} */
  const merged = new Set();

  function draw() {
    const current = viewed?.value;
    // It may be archived, or not among the most active.
    if (current?.id && !shown.has(current.id)) shown.set(current.id, { ...current, id: current.id, unreadCount: 0 });
    const rows = [
      { id: "", name: "", archived: false, unreadCount: 0 },
      ...[...shown.values()].filter(({ id }) => !merged.has(id)),
      ...(current && !current.id ? [{ ...current, id: "new", unreadCount: 0 }] : []),
    ];
    const currentId = current ? (current.id ?? "new") : "";
    sync(
      chips,
      rows.map((topic) => ({ ...topic, isCurrent: topic.id === currentId })),
      chip,
    );
  }

  /** @param {Topic & TopicState & {isCurrent: boolean}} topic */
  function chip(topic) {
    const { id, name, archived, unreadCount, isCurrent } = topic;
    const link = { href: href(`channel/${channelId}`, { topic: name }), "aria-current": isCurrent && "page" };
    const hasDraft = !isCurrent && drafts.has(placeOf(id ? topic : undefined));
    const label = [
      h("span", "clip", name || "All topics"),
      archived && h("span", "unseen", " (archived)"),
      hasDraft &&
        h("span", { class: "has-draft", role: "img", "aria-label": "has a draft", title: "Draft" }, icon("edit")),
    ];
    return h(
      "span",
      classes("chip", archived && "archived"),
      h("a", link, label, badge(unreadCount)),
      isCurrent && shown.has(id) && iconButton("settings", "Edit the topic", () => editTopic(channelId, topic)),
    );
  }

  function showCurrent() {
    const current = chips.querySelector("[aria-current]")?.parentElement?.getBoundingClientRect();
    const bar = chips.getBoundingClientRect();
    if (current && (current.left < bar.left || current.right > bar.right))
      chips.scrollLeft += current.left - bar.left - (bar.width - current.width) / 2;
  }

  watch(
    [topics],
    () => {
      for (const topic of topics.value) shown.set(topic.id, { ...topic, archived: false });
      draw();
    },
    signal,
  );
  onEvent(
    ["TopicChanged"],
    ({ topic: { id, name, archived, mergedInto } }) => {
      const before = shown.get(id);
      if (before) shown.set(id, { id, name, archived, unreadCount: archived ? 0 : before.unreadCount });
      if (mergedInto) merged.add(id);
      draw();
    },
    signal,
  );
  viewed?.listen(() => {
    draw();
    showCurrent();
  }, signal);
  // It is first told when the bar enters the page.
  const resizes = new ResizeObserver(showCurrent);
  resizes.observe(chips);
  signal.addEventListener("abort", () => resizes.disconnect());
  const archive = iconButton("archive", "Archived topics", () => openArchivedTopics(channelId));
  return h("div", "topic-bar", chips, archive);
}
