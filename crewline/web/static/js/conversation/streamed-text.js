// A message's text while it is being written. It is plain, since only the server renders Markdown,
// and it grows in place, so that a selection in it survives.

import { h } from "../lib/dom.js";
import { streamedText, streams } from "../state/streams.js";

/** @param {Message} message */
const textSoFar = ({ id, text }) => streamedText(id) ?? text;

/** @param {Message} message */
export const streamedTextElement = (message) =>
  h("div", "markdown", h("p", { class: "plain", "data-stream": message.id }, textSoFar(message)));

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

streams.listen(() => {
  for (const element of document.querySelectorAll("[data-stream]")) {
    const [shown, text] = [element.textContent ?? "", streamedText(element.getAttribute("data-stream") ?? "")];
    if (text === undefined || text === shown) continue;
    if (element.firstChild instanceof Text && text.startsWith(shown))
      element.firstChild.appendData(text.slice(shown.length));
    else element.textContent = text;
  }
});
