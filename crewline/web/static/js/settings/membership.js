// A channel's members and settings.

import { MORE, request, requestAll } from "../api/client.js";
import { ACCOUNT } from "../api/fragments.js";
import { Resource } from "../api/resource.js";
import { h, sync } from "../lib/dom.js";
import { accounts, channelById, channels, titleOf } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { accountPicker } from "../ui/account-picker.js";
import { button } from "../ui/controls.js";
import { confirmDialog, formDialog, openDialog } from "../ui/dialogs.js";
import { checkbox, field } from "../ui/forms.js";
import { accountRow } from "../ui/people.js";

const MEMBERS = `query ($id: ID!, $after: String) { channel(id: $id) { page: members(first: 200, after: $after) {
  ${MORE} nodes { overseer account { ${ACCOUNT} } } } } }`;
const UPDATE = `mutation ($id: ID!, $add: [String!]! = [], $remove: [String!]! = []) {
  updateChannelMembers(channelId: $id, add: $add, remove: $remove) { id } }`;

/** @param {string} id @param {AbortSignal} signal */
export const membersOf = (id, signal) =>
  new Resource(
    /** @type {Member[]} */ ([]),
    () => requestAll(MEMBERS, { id }, (data) => data.channel),
    ["ChannelChanged"],
    signal,
  );

/** @param {Channel} channel */
export async function openMembers(channel) {
  const { id, kind, membership } = channel;
  const closing = new AbortController();
  const members = membersOf(id, closing.signal);
  const fixed =
    (kind === "DIRECT" && "A direct channel's members are fixed.") ||
    (membership === "TREE" && `Its members follow the agent tree under ${channel.anchor?.handle}.`);
  const editable = channel.joined && !fixed;
  const list = h("ul", "rows");

  /** @param {Account} account */
  function remove(account) {
    const agents = account.kind === "USER" ? ", and so do their agents" : "";
    const [title, action] = isMe(account) ? ["Leave this channel?", "Leave"] : [`Remove ${account.handle}?`, "Remove"];
    const consequence = isMe(account)
      ? "You and your agents lose access to it."
      : `They lose access to this channel${agents}.`;
    confirmDialog(title, consequence, action, async () => {
      await request(UPDATE, { id, remove: [account.handle] });
      if (isMe(account)) dialog.close();
    });
  }
  function add() {
    const outside = accounts.value.filter(
      (other) => !members.value.some(({ account, overseer }) => account.id === other.id && !overseer),
    );
    const picker = accountPicker("People and agents", outside);
    formDialog("Add members", picker.element, "Add", () => request(UPDATE, { id, add: picker.chosen() }));
  }
  members.listen(() =>
    sync(
      list,
      members.value.map((member) => ({ id: member.account.id, ...member })),
      ({ account, overseer }) => {
        const stays = kind === "HOME" && [channel.anchor?.id, channel.createdBy?.id].includes(account.id);
        const action =
          editable && !stays && !overseer && button(isMe(account) ? "Leave" : "Remove", () => remove(account));
        return accountRow(account, overseer && "Here as the owner of a member", action);
      },
    ),
  );
  await members.load();
  const dialog = openDialog(`Members of ${titleOf(channel)}`, [
    list,
    fixed && h("p", "muted", fixed),
    editable && h("div", "buttons", button("Add members", add, "button primary")),
  ]);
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
