// Pinning a message, and the list of a channel's pins.

import { request } from "../api/client.js";
import { onMessage } from "../api/live.js";
import { Resource } from "../api/resource.js";
import { watch } from "../lib/cell.js";
import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { time } from "../lib/time.js";
import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialogs.js";
import { icon } from "../ui/icons.js";
import { nameplate } from "../ui/people.js";
import { steadyRows } from "../ui/steady-rows.js";
import { toast } from "../ui/toast.js";
import { markdown } from "./markdown.js";

const PINS = "query ($id: ID!) { channel(id: $id) { pins { ...Message } } }";
const SET_PINNED = "mutation ($id: ID!, $pinned: Boolean!) { setPinned(messageId: $id, pinned: $pinned) { id } }";

/** @param {Message} message @param {boolean} pinned */
export async function setPinned({ id }, pinned) {
  await request(SET_PINNED, { id, pinned });
  toast(pinned ? "Pinned in this channel" : "Unpinned");
}

/** It takes no room, so that pinning moves nothing. */
export const pinMark = () =>
  h("span", { class: "pin-mark", role: "img", "aria-label": "Pinned", title: "Pinned" }, icon("pin"));

/** @param {Channel} channel */
export async function openPins({ id, archived }) {
  const closing = new AbortController();
  const read = async () => (await request(PINS, { id })).channel?.pins ?? [];
  const pins = new Resource(/** @type {Message[]} */ ([]), read, ["ChannelLeft"], closing.signal);
  await pins.load();
  onMessage((message) => {
    if (message.channelId === id && (message.pinned || pins.value.some((pin) => pin.id === message.id)))
      pins.invalidate();
  }, closing.signal);

  /** @param {Message} message */
  function row(message) {
    const link = h("a", { class: "place", href: href(`message/${message.id}`) }, time(message.createdAt, "ago"));
    // The link may lead to the address that is open already, which closes no dialog.
    link.onclick = () => dialog.close();
    const unpin = !archived && button("Unpin", () => setPinned(message, false));
    const head = h("div", "origin", h("div", "grow byline", nameplate(message.author), link), unpin);
    return h("li", "row pin", h("div", "grow", head, h("div", "message-body", message.blocks.map(blockInBrief))));
  }
  const list = steadyRows(
    "rows",
    ({ id }) => id,
    row,
    () => h("li", "row muted", "No longer pinned"),
  );
  const advice = h("p", "muted", "Pin what a newcomer to this channel should read first, from a message's actions.");
  const dialog = openDialog("Pinned messages", [list.element, advice], "wide pinned");
  dialog.addEventListener("close", () => closing.abort());
  watch([pins], () => list.show(pins.value), closing.signal);
}

/** Files and asks are only named: they are read and answered in the channel. @param {Block} block */
function blockInBrief(block) {
  if (block.__typename === "TextBlock") return markdown(block.html);
  if (block.__typename === "Ask") return h("p", "muted", `Asks: ${block.questions[0].text}`);
  return h("p", "muted", `File: ${block.name}`);
}
