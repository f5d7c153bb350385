// The dialogs in which she adds and changes work items.

import { request } from "../api/client.js";
import { fill, h } from "../lib/dom.js";
import { randomKey } from "../lib/random-key.js";
import { readMembers } from "../settings/membership.js";
import { channelLabel, channels } from "../state/directory.js";
import { formDialog } from "../ui/dialogs.js";
import { checkbox, field, labelled, select } from "../ui/forms.js";
import { errorMessage, toast } from "../ui/toast.js";
import { readUnfinished } from "./items.js";

const CREATE = "mutation ($input: CreateWorkItemInput!) { createWorkItem(input: $input) { id } }";
const UPDATE = `mutation ($id: ID!, $state: WorkState, $assignee: String, $note: String, $title: String,
  $description: String, $after: [ID!], $key: String) {
  updateWorkItem(id: $id, state: $state, assignee: $assignee, note: $note, title: $title, description: $description,
    after: $after, idempotencyKey: $key) { id } }`;
const AFTER = "after-";

/** @param {string} label @param {string} name @param {string | null} [text] */
const textArea = (label, name, text) => labelled(label, h("textarea", { name, rows: 3 }, text));

/** @param {WorkDetails} [item] */
const wording = (item) => [
  field("Title", "title", { required: true, value: item?.title }),
  textArea("Description", "description", item?.description),
];

/** @param {string} id A channel's. @param {Account | null} [chosen] */
async function assigneeChoice(id, chosen) {
  const members = await readMembers(id);
  const options = members.map(({ account }) => [account.handle, `@${account.handle}`]);
  return labelled("For", select({ name: "assignee" }, [["", "Anyone in the channel"], ...options], chosen?.handle));
}

/** The items that another may come after. @param {string} channel @param {WorkDetails} [item] The one being edited. */
async function dependencyPicker(channel, item) {
  const present = item?.after ?? [];
  const others = (await readUnfinished(channel)).filter(
    ({ id }) => id !== item?.id && !present.some((one) => one.id === id),
  );
  const rows = [
    ...present.map(({ id, title }) => checkbox(title, AFTER + id, true)),
    ...others.toReversed().map(({ id, title }) => checkbox(title, AFTER + id)),
  ];
  if (!rows.length) return null;
  const filter = h("input", { type: "search", placeholder: "Filter by title", autocomplete: "off" });
  filter.oninput = () => {
    const typed = filter.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.textContent?.toLowerCase().includes(typed);
  };
  // Enter here would add the item before she has ticked anything.
  filter.onkeydown = (event) => event.key !== "Enter";
  const element = labelled("Comes after", filter);
  element.append(h("div", "picker", rows));
  return element;
}

/** @param {Fields} values */
const tickedIn = (values) =>
  Object.keys(values).flatMap((name) => (name.startsWith(AFTER) ? [name.slice(AFTER.length)] : []));

/** @param {string | undefined} preferred A channel's id. */
export async function newWorkItem(preferred) {
  const open = channels.value.filter(({ joined, archived }) => joined && !archived);
  const options = open.map(({ id }) => [id, channelLabel(id)]);
  const channel = select({ name: "channelId", required: true }, [["", "Choose one"], ...options], preferred);
  const ofChannel = h("div", "form");

  async function loadChoices() {
    const id = channel.value;
    fill(ofChannel);
    if (!id) return;
    const fields = await Promise.all([assigneeChoice(id), dependencyPicker(id)]).catch((error) =>
      h("p", "problem", errorMessage(error)),
    );
    if (channel.value === id) fill(ofChannel, fields);
  }
  channel.onchange = loadChoices;
  await loadChoices();

  const idempotencyKey = randomKey();
  /** @param {Fields} values */
  async function add(values) {
    const { channelId, title, description, assignee } = values;
    const input = { channelId, title, description, assignee, after: tickedIn(values), idempotencyKey };
    await request(CREATE, { input });
    toast(`Added to ${channelLabel(channelId)}`);
  }
  formDialog("New work item", [wording(), labelled("Channel", channel), ofChannel], "Add", add).classList.add("pinned");
}

/**
 * @param {WorkDetails} item @param {string} action @param {Child} fields
 * @param {(values: Fields) => Omit<VariablesOf<typeof UPDATE>, "id">} changeOf @param {boolean} [danger]
 */
function changeDialog({ id, title }, action, fields, changeOf, danger) {
  const key = randomKey();
  /** @param {Fields} values */
  const submit = (values) => request(UPDATE, { id, key, ...changeOf(values) });
  formDialog(action, [h("p", "name", title), fields], action, submit, danger);
}

/** Only what she has changed is sent, so that what others changed meanwhile stays. @param {WorkDetails} item */
export async function editWorkItem(item) {
  changeDialog(item, "Save the item", [wording(item), await dependencyPicker(item.channelId, item)], (values) => {
    const [after, description] = [tickedIn(values), (values.description ?? "").replaceAll("\r\n", "\n")];
    return {
      title: values.title === item.title ? null : values.title,
      description: description === (item.description ?? "") ? null : description,
      after: String(after) === String(item.after.map(({ id }) => id)) ? null : after,
    };
  });
}

/** @param {WorkDetails} item */
export async function reassign(item) {
  const holder = item.state === "CLAIMED" && item.assignee;
  const fields = [
    holder && h("p", "notice warning", `${holder.displayName} is working on it, and will lose it.`),
    await assigneeChoice(item.channelId, item.assignee),
    textArea("Note", "note"),
  ];
  changeDialog(item, "Reassign", fields, ({ assignee = "", note }) => ({ assignee, note }));
}

/** @param {WorkDetails} item @param {Exclude<Schema.WorkState, "CLAIMED">} state */
export function changeState(item, state) {
  const [action, consequence] = {
    OPEN: ["Reopen", "It can be claimed again."],
    DONE: ["Mark as done", "This is final. What comes after it may then begin."],
    FAILED: ["Mark as failed", "What comes after it goes on waiting."],
    CANCELLED: ["Cancel the item", "What comes after it goes on waiting, until you edit that or reopen this."],
  }[state];
  const fields = [h("p", {}, consequence), textArea("Note", "note")];
  changeDialog(item, action, fields, ({ note }) => ({ state, note }), state === "CANCELLED");
}

/** @param {WorkDetails} item */
export async function claim({ id }) {
  await request("mutation ($id: ID!) { claimWorkItem(id: $id) { id } }", { id });
  toast("It is yours");
}
