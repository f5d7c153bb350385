/** @import { IconName } from "../ui/icons.js" */
import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { baseUrl, href } from "../lib/route.js";
import { enumLabel } from "../lib/words.js";
import { reportDelivery } from "../state/deliveries.js";
import { channelById } from "../state/directory.js";
import { organizationsAsAdmin, isMe } from "../state/viewer.js";
import { button, copy, iconButton, pill } from "../ui/controls.js";
import { confirmDialog, formDialog, openDialog } from "../ui/dialogs.js";
import { labelled } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { accountRow } from "../ui/people.js";
import { sendsOnEnter } from "./composer.js";
import { setPinned } from "./pins.js";
import { mayReact, openReactions } from "./reactions.js";
import { markUnread } from "./read-marker.js";
import { copyText, hasSource, viewSource } from "./source.js";
import { moveMessage } from "./topic-dialogs.js";

/** @typedef {{icon: IconName, label: string, run: () => unknown, frequent?: boolean, disabled?: boolean}} Action */

/** @param {Message} message @param {(message: Message) => void} onReply */
export function messageActions(message, onReply) {
  if (message.state === "DELETED") return null;
  const channel = channelById(message.channelId);
  const mine = isMe(message.author);
  const moderates =
    channel && (isMe(channel.createdBy) || organizationsAsAdmin().some(({ id }) => id === channel.organizationId));
  /** @type {Action} */
  const pin = {
    icon: "pin",
    label: message.pinned ? "Unpin" : "Pin",
    run: () => setPinned(message, !message.pinned),
    // Not left out, or the end of the stream would shift its neighbours.
    disabled: message.state === "STREAMING",
  };
  /** @type {(Action | false | undefined)[]} */
  const offered = [
    mayReact(message) && { icon: "smile", label: "React", run: () => openReactions(message), frequent: true },
    { icon: "reply", label: "Reply", run: () => onReply(message), frequent: true },
    hasSource(message) && { icon: "copy", label: "Copy text", run: () => copyText(message), frequent: true },
    hasSource(message) && { icon: "source", label: "View source", run: () => viewSource(message) },
    { icon: "link", label: "Copy link", run: () => copy(`${baseUrl}/${href(`message/${message.id}`)}`) },
    !channel?.archived && pin,
    !mine && { icon: "inbox", label: "Mark unread", run: () => markUnread(message) },
    !channel?.archived && { icon: "right", label: "Move to another topic", run: () => moveMessage(message) },
    mine && { icon: "seen", label: "Who has seen it", run: () => showReceipts(message) },
    isEditable(message) && { icon: "edit", label: "Edit", run: () => editMessage(message), frequent: true },
    (mine || moderates) && { icon: "trash", label: "Delete", run: () => deleteMessage(message) },
  ];
  return h("div", "message-actions-track", toolbar(offered.filter((action) => !!action)));
}

/** A narrow screen has room for the frequent ones, and keeps the others in a menu. @param {Action[]} actions */
function toolbar(actions) {
  const buttons = actions.map(({ icon, label, run, frequent, disabled = false }) => {
    const control = iconButton(icon, label, run);
    control.disabled = disabled;
    control.classList.toggle("if-wide", !frequent);
    return control;
  });
  const more = iconButton("more", "More actions", () =>
    openMenu(actions.filter(({ frequent, disabled }) => !frequent && !disabled)),
  );
  more.classList.add("if-narrow");
  return h("div", "message-actions", buttons, more);
}

/** @param {Action[]} actions */
function openMenu(actions) {
  const rows = actions.map((action) =>
    button([icon(action.icon), action.label], () => {
      dialog.close();
      return action.run();
    }),
  );
  const dialog = openDialog("Message actions", h("div", "action-menu", rows));
}

/** @param {Message} message */
export const isEditable = ({ author, blocks }) =>
  isMe(author) && blocks.length === 1 && blocks[0].__typename === "TextBlock";

/** @param {Message} message */
export function editMessage({ id, text }) {
  const input = h("textarea", { rows: 6, required: true });
  input.value = text;
  sendsOnEnter(input);
  formDialog("Edit message", labelled("Text", input), "Save", async () => {
    const document = `mutation ($id: ID!, $text: String!) {
      editMessage(id: $id, text: $text) { ...MessageDelivery } }`;
    reportDelivery((await request(document, { id, text: input.value })).editMessage);
  });
}

/** @param {Message} message */
function deleteMessage({ id }) {
  confirmDialog("Delete this message?", "Its text is erased for everyone, and its asks are cancelled.", "Delete", () =>
    request("mutation ($id: ID!) { deleteMessage(id: $id) { id } }", { id }),
  );
}

/** @param {Message} message */
async function showReceipts({ id }) {
  const document = `query ($id: ID!) { message(id: $id) {
    delivery { warnings } receipts { state account { ...Account } } } }`;
  const { message } = await request(document, { id });
  if (!message) throw new Error("You have left this message's channel.");
  const receipts = message.receipts ?? [];
  const warnings = message.delivery?.warnings ?? [];
  const rows = receipts.map(({ account, state }) => accountRow(account, null, pill(enumLabel(state), state)));
  openDialog("Who has seen it", [
    rows.length
      ? h("ul", "rows", rows)
      : h("p", {}, "It went to nobody's inbox. Mention someone with @ to be sure that they see it."),
    warnings.map((warning) => h("p", "notice warning", warning)),
  ]);
}
