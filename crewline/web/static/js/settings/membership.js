// A channel's members and settings.

import { allPages, request } from "../api/client.js";
import { Resource } from "../api/resource.js";
import { h } from "../lib/dom.js";
import { listed } from "../lib/words.js";
import { accounts, channelById, channels, titleOf } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { accountPicker } from "../ui/account-picker.js";
import { button } from "../ui/controls.js";
import { confirmDialog, formDialog, openDialog } from "../ui/dialogs.js";
import { checkbox, field } from "../ui/forms.js";
import { memberList } from "../ui/steady-rows.js";
import { accountRow } from "../ui/people.js";

const MEMBERS = `query ($id: ID!, $after: String) { channel(id: $id) { members(first: 200, after: $after) {
  pageInfo { ...NextPage } nodes { ...Member } } } }`;
const UPDATE = `mutation ($id: ID!, $add: [String!]! = [], $remove: [String!]! = []) {
  updateChannelMembers(channelId: $id, add: $add, remove: $remove) { id } }`;
const ABOUT_OVERSEERS =
  "An overseer is here because an agent of theirs is a member. They read everything, including all history, and leave with their last agent.";

/** @param {string} id */
export const readMembers = (id) => allPages(async (after) => (await request(MEMBERS, { id, after })).channel?.members);

/** @param {string} id @param {AbortSignal} signal */
export const membersOf = (id, signal) =>
  new Resource(/** @type {Member[]} */ ([]), () => readMembers(id), ["ChannelChanged"], signal);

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
    confirmDialog(title, consequence, action, async () => {
      await request(UPDATE, { id, remove: [account.handle] });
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
  const { id } = channel;
  const fields = [
    channel.kind === "CHANNEL" && field("Name", "name", { value: channel.name, required: true }),
    field("Display name", "displayName", { value: channel.displayName, placeholder: "Optional" }),
    checkbox("Put every message in Needs me", "subscribed", channel.subscribed),
    checkbox("Archived: it can be read, and takes no posts", "archived", channel.archived),
  ];
  formDialog("Channel settings", fields, "Save", async ({ name, displayName = "", subscribed, archived }) => {
    await request(
      `mutation ($id: ID!, $name: String, $displayName: String, $archived: Boolean, $subscribed: Boolean!) {
        updateChannel(id: $id, name: $name, displayName: $displayName, archived: $archived) { id }
        setSubscribed(channelId: $id, subscribed: $subscribed) { id } }`,
      { id, name, displayName, archived: Boolean(archived), subscribed: Boolean(subscribed) },
    );
    await channels.load();
  });
}
