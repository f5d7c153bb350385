// Under a message that the viewer has just sent or edited: whom it did not reach, and why.

import { fill, h } from "../lib/dom.js";
import { lastDelivery } from "../state/deliveries.js";
import { placeName } from "../state/directory.js";
import { iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { openChannel } from "../ui/page.js";
import { toast } from "../ui/toast.js";

/** By message id, until they are dismissed. @type {Map<string, string[]>} */
const warningsOf = new Map();

/** @param {Message} message */
export function deliveryNote({ id, state }) {
  if (state === "DELETED") return null;
  const note = h("div", { class: "delivery", role: "status", "data-delivery": id });
  draw(note, id);
  return note;
}

/** @param {Element} note @param {string} id */
function draw(note, id) {
  const lines = warningsOf.get(id)?.map((warning) => h("p", {}, warning));
  const dismiss = () => setWarnings(id, []);
  fill(
    note,
    lines &&
      h("div", "notice warning", icon("alert"), h("div", "grow", lines), iconButton("close", "Dismiss", dismiss)),
  );
}

/** @param {string} id @param {string[]} warnings */
function setWarnings(id, warnings) {
  if (warnings.length) warningsOf.set(id, warnings);
  else warningsOf.delete(id);
  const note = document.querySelector(`[data-delivery="${id}"]`);
  if (note) draw(note, id);
  return note;
}

lastDelivery.listen(() => {
  const { messageId, channelId, warnings } = lastDelivery.value;
  const note = setWarnings(messageId, warnings);
  if (!warnings.length) return;
  if (openChannel.value === channelId) note?.scrollIntoView({ block: "nearest" });
  else toast(`Your message in ${placeName(channelId)}: ${warnings.join(" ")}`, "failed");
});
