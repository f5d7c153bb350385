// A message as it was sent, before any rendering.

import { h } from "../lib/dom.js";
import { unknownKind } from "../lib/exhaustive.js";
import { button, copy } from "../ui/controls.js";
import { openDialog } from "../ui/dialogs.js";
import { cachedFile, loadFile } from "./file-contents.js";

/** @param {Ask} ask */
const questionsOf = ({ questions }) =>
  questions
    .map(({ text, options }) =>
      [text, ...options.map(({ label, description }) => `- ${[label, description].filter(Boolean).join(": ")}`)].join(
        "\n",
      ),
    )
    .join("\n\n");

/** Every block's text, in order. Its files must have been loaded. @param {Message} message */
function sourceOf(message) {
  const texts = message.blocks.map((block) => {
    switch (block.__typename) {
      case "TextBlock":
        return block.text;
      case "FileBlock":
        return cachedFile(message, block)?.content;
      case "Ask":
        return questionsOf(block);
      case "Attachment":
        return `[Attachment: ${block.name}]`;
      default:
        return unknownKind(block, "[This part cannot be shown here.]");
    }
  });
  return texts.join("\n\n");
}

/** @param {Message} message */
const missingFile = (message) =>
  message.blocks.filter((block) => block.__typename === "FileBlock").find((block) => !cachedFile(message, block));

/** @param {Message} message */
export const hasSource = ({ blocks }) => blocks.length > 0;

/** @param {Message} message */
export async function copyText(message) {
  // Safari lets a page copy only in direct response to a tap, so nothing is awaited without need.
  const missing = missingFile(message);
  if (missing) await loadFile(message, missing);
  await copy(sourceOf(message));
}

/** @param {Message} message */
export async function viewSource(message) {
  const missing = missingFile(message);
  if (missing) await loadFile(message, missing);
  const source = sourceOf(message);
  const copier = button("Copy text", () => copy(source), "button primary");
  openDialog("Source", [h("pre", { class: "source", tabindex: 0 }, source), h("div", "buttons", copier)], "wide");
}
