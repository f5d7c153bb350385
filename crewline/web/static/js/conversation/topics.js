/** @import { Cell } from "../lib/cell.js" */
import { request } from "../api/client.js";
import { onMessage } from "../api/live.js";
import { Resource } from "../api/resource.js";
import { watch } from "../lib/cell.js";
import { h, sync } from "../lib/dom.js";
import { go, href } from "../lib/route.js";
import { badge, iconButton } from "../ui/controls.js";
import { formDialog } from "../ui/dialogs.js";
import { checkbox, field } from "../ui/forms.js";

/** A channel's most recently active topics. @param {string} id @param {AbortSignal} signal */
export function topicsOf(id, signal) {
  const document = "query ($id: ID!) { topics(channelId: $id, first: 100) { nodes { id name unreadCount } } }";
  const topics = new Resource(
    /** @type {Topic[]} */ ([]),
    async () => (await request(document, { id })).topics.nodes,
    ["TopicChanged", "InboxChanged"],
    signal,
  );
  onMessage(
    (message, isNew) => (isNew || message.state === "DELETED") && message.channelId === id && topics.invalidate(),
    signal,
  );
  return topics;
}

/** @param {string} channelId @param {Cell<Topic[]>} topics @param {string | null} chosen @param {AbortSignal} signal */
export function topicBar(channelId, topics, chosen, signal) {
  const bar = h("nav", { class: "topics", "aria-label": "Topics" });
  // The bar is always there, and a topic keeps the place that it had first, so that nothing moves when others post.
  /** @type {Map<string, Topic>} */
  const shown = new Map();
  function draw() {
    for (const topic of topics.value) shown.set(topic.id, topic);
    const all = { id: "", name: "", unreadCount: 0 };
    sync(bar, [all, ...shown.values()], (topic) => {
      const current = topic.name.toLowerCase() === (chosen ?? "").toLowerCase();
      const link = { href: href(`channel/${channelId}`, { topic: topic.name }), "aria-current": current && "page" };
      return h(
        "span",
        "chip",
        h("a", link, h("span", "clip", topic.name || "All topics"), badge(topic.unreadCount)),
        current && topic.id && iconButton("edit", "Rename or archive the topic", () => editTopic(channelId, topic)),
      );
    });
  }
  watch([topics], draw, signal);
  return bar;
}

/** @param {string} channelId @param {Topic} topic */
function editTopic(channelId, { id, name }) {
  const fields = [
    field("Name", "name", { value: name, required: true }),
    checkbox("Archive it until someone posts there again", "archived"),
  ];
  formDialog("Edit topic", fields, "Save", async ({ name, archived }) => {
    const { updateTopic } = await request(
      "mutation ($id: ID!, $name: String, $archived: Boolean) { updateTopic(id: $id, name: $name, archived: $archived) { name } }",
      { id, name, archived: Boolean(archived) },
    );
    go(`channel/${channelId}`, { topic: archived ? null : updateTopic.name });
  });
}
