// A message's text while it is being written. It is plain, since only the server renders Markdown,
// and it grows in place, so that a selection in it survives.

import { h } from "../lib/dom.js";
import { lasting, updating } from "../lib/patch.js";
import { withDirectionMarks } from "../lib/words.js";
import { streamedText, streams } from "../state/streams.js";

/** Finished texts that stay plain while she has a selection in them, each with its rendering. @type {Map<Element, Element>} */
const heldBack = new Map();

/** @param {Message} message */
const textSoFar = ({ id, text }) => streamedText(id) ?? text;

/** @param {Element} element @param {string} id */
const streamIn = (element, id) => element.querySelector(`:scope > [data-stream="${id}"]`);

/** @param {Element} element */
const isSelected = (element) => !getSelection()?.isCollapsed && Boolean(getSelection()?.containsNode(element, true));

/** @param {Message} message */
export function streamedTextElement(message) {
  const element = h("div", "markdown", h("p", { class: "plain", "data-stream": message.id }, textSoFar(message)));
  return updating(lasting(element, message.id), (old) => {
    const stream = streamIn(old, message.id);
    if (stream) show(stream, textSoFar(message));
    return Boolean(stream);
  });
}

/**
 * Has a finished text wait to replace its streamed form until she has let go of what she selected there.
 * @param {Message} message @param {HTMLElement} rendered
 */
export const onceUnselected = ({ id, text }, rendered) =>
  updating(rendered, (old) => {
    const stream = streamIn(old, id);
    if (!stream || !isSelected(old)) return false;
    show(stream, text);
    heldBack.set(old, rendered);
    return true;
  });

document.addEventListener("selectionchange", () => {
  for (const [plain, rendered] of heldBack) {
    if (isSelected(plain)) continue;
    heldBack.delete(plain);
    plain.replaceWith(rendered);
  }
});

/** A message whose text, if it is streaming, is whatever has arrived by the time it is used. @param {Message} message @returns {Message} */
export function withTextSoFar(message) {
  if (message.state !== "STREAMING") return message;
  return {
    ...message,
    get text() {
      return textSoFar(message);
    },
    get blocks() {
      return message.blocks.map((block) => (block.__typename === "TextBlock" ? { ...block, text: this.text } : block));
    },
  };
}

/** For telling whether a message needs redrawing. @param {Message} message */
export const withoutStreamedText = (message) =>
  message.state === "STREAMING" ? { ...message, text: "", blocks: [] } : message;

/** Rewrites only from the first difference on. @param {Element} stream @param {string} text */
function show(stream, text) {
  const [node, wanted] = [stream.firstChild, withDirectionMarks(text)];
  if (stream.textContent === wanted) return;
  if (!(node instanceof Text)) return stream.replaceChildren(wanted);
  const shown = node.data;
  let same = 0;
  while (same < shown.length && shown[same] === wanted[same]) same++;
  node.replaceData(same, shown.length - same, wanted.slice(same));
}

streams.listen(() => {
  for (const stream of document.querySelectorAll("[data-stream]")) {
    const text = streamedText(stream.getAttribute("data-stream") ?? "");
    if (text !== undefined) show(stream, text);
  }
});
