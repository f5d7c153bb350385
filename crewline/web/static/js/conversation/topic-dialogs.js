// Renaming, merging and archiving topics, and moving messages between them.

import { ApiError, allPages, request } from "../api/client.js";
import { fill, h } from "../lib/dom.js";
import { go, href } from "../lib/route.js";
import { countOf } from "../lib/words.js";
import { placeOf, placesWithDrafts } from "../state/message-drafts.js";
import { activeTopics, topicById, topicByName } from "../state/topics.js";
import { button, pill } from "../ui/controls.js";
import { formDialog, openDialog } from "../ui/dialogs.js";
import { VERBATIM, checkbox, field, labelled, select } from "../ui/forms.js";
import { toast } from "../ui/toast.js";

const UPDATE = `mutation ($id: ID!, $name: String, $archived: Boolean, $merge: Boolean! = false) {
  updateTopic(id: $id, name: $name, archived: $archived, merge: $merge) { id } }`;
const MOVE = `mutation ($id: ID!, $topic: String!, $andLater: Boolean!) {
  moveMessages(messageId: $id, topic: $topic, andLater: $andLater) { count topic { name } } }`;
const ARCHIVED = `query ($channelId: ID!, $after: String) {
  topics(channelId: $channelId, onlyArchived: true, first: 200, after: $after) {
    pageInfo { ...NextPage } nodes { id name } } }`;

/** @param {string} id */
export const unarchiveTopic = (id) => request(UPDATE, { id, archived: false });

/** @param {string} channelId @param {TopicState} topic */
export function editTopic(channelId, topic) {
  /** @param {TopicState} [into] */
  async function offerMerge(into) {
    await mergeTopic(channelId, topic, into);
    dialog.close();
  }
  const fields = [
    field("Name", "name", { ...VERBATIM, value: topic.name, required: true }),
    checkbox("Archived: left out of the list until someone posts there", "archived", topic.archived),
    button("Merge into another topic…", offerMerge, "text-button"),
  ];
  const dialog = formDialog("Edit topic", fields, "Save", async (values) => {
    // Only what she changed is sent, so that it undoes nobody else's change.
    const name = values.name === topic.name ? null : values.name;
    const archived = Boolean(values.archived) === topic.archived ? null : !topic.archived;
    try {
      await request(UPDATE, { id: topic.id, name, archived });
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "ALREADY_EXISTS")) throw error;
      return offerMerge(await topicByName(channelId, values.name));
    }
    if (archived) go(`channel/${channelId}`);
  });
}

/** @param {string} channelId @param {TopicState} topic @param {TopicState} [namesake] The topic whose name she tried to take. */
async function mergeTopic(channelId, topic, namesake) {
  const others = namesake ? [namesake] : (await activeTopics(channelId)).filter(({ id }) => id !== topic.id);
  if (!others.length) throw new Error("This channel has no other topic to merge it into.");
  const options = others.map(({ id, name }) => [id, name]);
  const fields = [
    namesake && h("p", {}, `There is already a topic named “${namesake.name}”.`),
    labelled("Merge into", select({ name: "into" }, options)),
    h("p", {}, `All messages of “${topic.name}” move there, for everyone. This cannot be undone.`),
  ];
  /** @param {Fields} values */
  async function merge({ into }) {
    // A merge goes by name, which may have changed since the dialog opened.
    const target = await topicById(into);
    if (!target) throw new Error("You have left this topic's channel.");
    await request(UPDATE, { id: topic.id, name: target.name, merge: true });
    toast(`Merged into “${target.name}”`);
  }
  formDialog("Merge topics", fields, "Merge", merge, true);
}

/** For a message's menu. @param {Message} message */
export async function moveMessage({ id, channelId, topic: from }) {
  const others = (await activeTopics(channelId)).filter((topic) => topic.id !== from.id);
  const hint = "Another topic of this channel, or a new name to start one.";
  const fields = [
    field("To topic", "topic", { ...VERBATIM, list: "other-topics", required: true, pattern: ".*\\S.*", hint }),
    h(
      "datalist",
      { id: "other-topics" },
      others.map(({ name }) => h("option", { value: name })),
    ),
    checkbox(`Also move all later messages in “${from.name}”`, "andLater"),
  ];
  formDialog("Move message", fields, "Move", async ({ topic, andLater }) => {
    if ((await topicByName(channelId, topic))?.archived)
      throw new Error(`“${topic.trim()}” is archived. Bring it back first, or choose another topic.`);
    const { moveMessages: moved } = await request(MOVE, { id, topic, andLater: Boolean(andLater) });
    if (!moved.count) throw new Error(`It is in “${moved.topic.name}” already.`);
    toast(`Moved ${countOf(moved.count, "message")} to “${moved.topic.name}”`);
  });
}

/** @param {string} channelId */
export async function openArchivedTopics(channelId) {
  const topics = await allPages(async (after) => (await request(ARCHIVED, { channelId, after })).topics);
  const drafts = placesWithDrafts(channelId);
  const rows = topics.map((topic) => {
    const link = { class: "clip grow", href: href(`channel/${channelId}`, { topic: topic.name }) };
    const action = h("span");
    async function bringBack() {
      await unarchiveTopic(topic.id);
      fill(action, pill("Brought back", "done"));
    }
    fill(action, button("Bring back", bringBack));
    return h(
      "li",
      "row",
      h("a", { ...link, onclick: () => dialog.close() }, topic.name),
      drafts.has(placeOf(topic)) && pill("Draft"),
      action,
    );
  });
  const dialog = openDialog(
    "Archived topics",
    rows.length ? h("ul", "rows archived-topics", rows) : h("p", "muted", "No topic of this channel is archived."),
  );
}
