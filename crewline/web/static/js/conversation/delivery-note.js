// Under a message that the viewer has just sent or edited: whom it did not reach, and why.

import { fill, h } from "../lib/dom.js";
import { lastDelivery } from "../state/deliveries.js";
import { channelLabel } from "../state/directory.js";
import { iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { scrollTo } from "../ui/tap-guard.js";
import { toast } from "../ui/toast.js";

const MARGIN = 8;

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

/** @param {string} id */
const noteOf = (id) => document.querySelector(`[data-delivery="${id}"]`);

/** @param {string} id @param {string[]} warnings */
function setWarnings(id, warnings) {
  if (warnings.length) warningsOf.set(id, warnings);
  else warningsOf.delete(id);
  const note = noteOf(id);
  if (note) draw(note, id);
}

/** Scrolls down as far as the note's end. Gives whether it is then in view. @param {string} id */
function reveal(id) {
  const note = noteOf(id);
  const timeline = note?.closest(".timeline");
  if (!note || !timeline) return false;
  const hidden = note.getBoundingClientRect().bottom - timeline.getBoundingClientRect().bottom;
  if (hidden > 0) scrollTo(timeline, timeline.scrollTop + hidden + MARGIN);
  return note.getBoundingClientRect().top >= timeline.getBoundingClientRect().top;
}

lastDelivery.listen(async () => {
  const { messageId, channelId, warnings } = lastDelivery.value;
  setWarnings(messageId, warnings);
  if (!warnings.length) return;
  // The timeline draws the message in one frame, and has given it its height by the next.
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  if (!reveal(messageId)) toast(`Your message in ${channelLabel(channelId)}: ${warnings.join(" ")}`, "failed");
});
