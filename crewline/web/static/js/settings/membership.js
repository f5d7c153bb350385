// A channel's members and settings.

import { ApiError, allPages, request } from "../api/client.js";
import { onEvent } from "../api/live.js";
import { Resource } from "../api/resource.js";
import { h } from "../lib/dom.js";
import { listed } from "../lib/words.js";
import { accounts, channelById, channels, handleOf, isRenamed, titleOf } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { accountPicker } from "../ui/account-picker.js";
import { button, emptyState } from "../ui/controls.js";
import { confirmDialog, editDialog, formDialog, openDialog } from "../ui/dialogs.js";
import { checkbox, field } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { memberList } from "../ui/steady-rows.js";
import { accountRow } from "../ui/people.js";

const MEMBERS = `query ($id: ID!, $after: String) { channel(id: $id) { members(first: 200, after: $after) {
  pageInfo { ...NextPage } nodes { ...Member } } } }`;
const UPDATE = `mutation ($id: ID!, $add: [String!]! = [], $remove: [String!]! = []) {
  updateChannelMembers(channelId: $id, add: $add, remove: $remove) { id } }`;
const CHANGE = `mutation ($id: ID!, $name: String, $displayName: String, $archived: Boolean) {
  updateChannel(id: $id, name: $name, displayName: $displayName, archived: $archived) { id } }`;
const SUBSCRIBE =
  "mutation ($id: ID!, $subscribed: Boolean!) { setSubscribed(channelId: $id, subscribed: $subscribed) { id } }";
const ABOUT_OVERSEERS =
  "An overseer is here because an agent of theirs is a member. They read everything, including all history, and leave with their last agent.";

/** @param {string} id */
export const readMembers = (id) => allPages(async (after) => (await request(MEMBERS, { id, after })).channel?.members);

/** @param {string} id @param {AbortSignal} signal */
export function membersOf(id, signal) {
  const members = new Resource(/** @type {Member[]} */ ([]), () => readMembers(id), ["ChannelChanged"], signal);
  onEvent(
    ["AccountChanged"],
    ({ account }) => members.value.some((one) => isRenamed(one.account, account)) && members.invalidate(),
    signal,
  );
  return members;
}

/** @param {Channel} channel */
export async function openMembers(channel) {
  const { id, kind, membership } = channel;
  const closing = new AbortController();
  const members = membersOf(id, closing.signal);
  const fixed =
    (kind === "DIRECT" && "A direct channel's members are fixed.") ||
    (membership === "TREE" &&
      `Its members follow the agent tree under ${channel.anchor?.handle ?? "another user's agent"}.`);
  const editable = channel.joined && !fixed;
  const mayAdd = editable && (kind !== "HOME" || isMe(channel.createdBy));
  const list = memberList("rows", row, "No longer here");

  /** The handles of a user's agents in this channel. @param {Account} user */
  const agentsOf = (user) =>
    members.value.filter(({ account }) => account.owner?.id === user.id).map(({ account }) => account.handle);

  /** @param {Account} account */
  function remove(account) {
    const agents = agentsOf(account);
    const [title, action] = isMe(account) ? ["Leave this channel?", "Leave"] : [`Remove ${account.handle}?`, "Remove"];
    const who = listed([isMe(account) ? "You" : account.handle, ...agents]);
    const consequence = `${who} will lose access to this channel.${agents.length ? " Agents leave with their owner." : ""}`;
    const isLast = members.value.length === 1 + agents.length && isMe(account);
    const ending = isLast ? " As nobody is left, it is archived and its name is freed. You can take it back." : "";
    confirmDialog(title, consequence + ending, action, async () => {
      await request(UPDATE, { id, remove: [handleOf(account)] });
      if (isMe(account)) dialog.close();
      else await showOwnChange();
    });
  }
  function add() {
    const candidates = accounts.value.filter(
      (other) => !members.value.some(({ account, overseer }) => account.id === other.id && !overseer),
    );
    const present = members.value.map(({ account }) => account);
    const picker = accountPicker("People and agents", candidates, present);
    formDialog("Add members", picker.element, "Add", async () => {
      if (!picker.chosen().length) throw new Error("Choose at least one person or agent.");
      await request(UPDATE, { id, add: picker.chosen() });
      await showOwnChange();
    });
  }
  /** @param {Member & {agents: string[]}} member */
  function row({ account, overseer, agents }) {
    const stays = kind === "HOME" && [channel.anchor?.id, channel.createdBy?.id].includes(account.id);
    const action = editable && !stays && button(isMe(account) ? "Leave" : "Remove", () => remove(account));
    return accountRow(account, overseer && `Overseer, as the owner of ${listed(agents)}`, action);
  }
  const aboutOverseers = h("p", { class: "muted", hidden: true }, ABOUT_OVERSEERS);
  const rows = () => members.value.map((member) => ({ ...member, agents: agentsOf(member.account) }));
  async function showOwnChange() {
    await members.load();
    list.reset(rows());
  }
  members.listen(() => {
    list.show(rows());
    if (members.value.some(({ overseer }) => overseer)) aboutOverseers.hidden = false;
  });
  await members.load();
  const dialog = openDialog(
    `Members of ${titleOf(channel)}`,
    [
      // Above the list, which grows.
      mayAdd && h("div", "buttons", button("Add members", add, "button primary")),
      list.element,
      aboutOverseers,
      fixed && h("p", "muted", fixed),
    ],
    "pinned",
  );
  channels.listen(() => channelById(id) || dialog.close(), closing.signal);
  dialog.addEventListener("close", () => closing.abort());
}

/** @param {Channel} channel */
export function channelSettings(channel) {
  const { id, kind } = channel;
  const title = { value: channel.displayName, placeholder: "Optional" };
  const fields = [
    kind === "CHANNEL" && field("Name", "name", { value: channel.name, required: true }),
    kind === "DIRECT"
      ? field("Your name for it", "displayName", { ...title, hint: "Only you see it." })
      : field("Display name", "displayName", title),
    checkbox("Put every message in Needs me", "subscribed", channel.subscribed),
    !hasNoOtherParty(channel) && checkbox("Archived: it can be read, and takes no posts", "archived", channel.archived),
  ];
  editDialog("Channel settings", fields, async ({ subscribed, ...changes }) => {
    const { name, displayName, archived } = changes;
    if (Object.keys(changes).length)
      await request(CHANGE, { id, name, displayName, archived: archived === undefined ? null : Boolean(archived) });
    if (subscribed !== undefined) await request(SUBSCRIBE, { id, subscribed: Boolean(subscribed) });
    await channels.load();
  });
}

/** @param {Channel} channel */
const hasNoOtherParty = ({ kind, deserted }) => kind === "DIRECT" && deserted;

/** Stands in for the composer. @param {Channel} channel */
export const archivedNotice = (channel) =>
  h(
    "p",
    "notice",
    icon("archive"),
    hasNoOtherParty(channel) ? "Nobody is left to write to here." : "This channel is archived.",
    " You can read and search it.",
  );

/** The page of a channel that she was the last to leave. @param {Channel} channel */
export function reclaimOffer({ id, name }) {
  async function takeBack() {
    try {
      await request(CHANGE, { id, archived: false });
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "ALREADY_EXISTS")) throw error;
      const hint = `Another channel is now named ${name}.`;
      formDialog("Take it back", field("New name", "name", { required: true, hint }), "Take it back", (values) =>
        request(CHANGE, { id, name: values.name, archived: false }),
      );
    }
  }
  const advice = "It was archived when you left it. Its history is kept.";
  return emptyState("archive", "Nobody is in this channel", advice, button("Take it back", takeBack, "button primary"));
}
