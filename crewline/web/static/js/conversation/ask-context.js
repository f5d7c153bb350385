// What came with an ask stands above its options, open, and in a box whose height does not wait for its content.
// A document brings such a box of its own. Until she has opened all that is cut, she cannot answer.

import { h, whenVisible } from "../lib/dom.js";
import { lasting } from "../lib/patch.js";
import { countOf, lengthOf } from "../lib/words.js";
import { button } from "../ui/controls.js";
import { showRowWhole } from "../ui/steady-list.js";
import { otherMessage } from "./ask-replies.js";
import { isShortText } from "./attachment-block.js";

const LINE = 20;
const AROUND_THE_LINES = 60;
const QUOTE_HEIGHT = 88;
const MOST_LINES = 12;
// A file's lines are not known before it is loaded. Those of diffs and logs are seldom shorter on average.
const SHORT_LINE = 16;
const LONG_TEXT = { characters: 700, lines: 14 };
const FOLDED_TEXT_HEIGHT = 132;
/** asks.css has the same selector. */
const FOLDED = ".preview.cut, .document:not(.opened)";

/** The texts that she has unfolded, which stay so when their card is drawn again. @type {Set<string>} */
const unfolded = new Set();

/** @param {Block[]} blocks */
export const asksLast = (blocks) => [
  ...blocks.filter((block) => block.__typename !== "Ask"),
  ...blocks.filter((block) => block.__typename === "Ask"),
];

/** A block as it stands above a pending ask. @param {Block} block @param {HTMLElement} drawn */
export function asContext(block, drawn) {
  if (block.__typename === "FileBlock" && !block.document) return preview(block.length, drawn);
  return block.__typename === "Attachment" && isShortText(block) ? preview(block.size, drawn) : drawn;
}

/** The message that an ask replies to, where the channel is not there to show it. @param {Reply} message */
export const repliedTo = (message) =>
  lasting(fixedBox(h("div", "replied-to", otherMessage(message, "wrote earlier")), QUOTE_HEIGHT), message);

/** For a queue, in which one long text would bury the rest. @param {Message} message @param {string} text @param {HTMLElement} drawn */
export function foldedIfLong({ id }, text, drawn) {
  const key = `${id}:${text}`;
  const isLong = text.length > LONG_TEXT.characters || text.split("\n").length > LONG_TEXT.lines;
  if (!isLong || unfolded.has(key)) return drawn;
  const label = `Show all ${countOf(lengthOf(text), "character")}`;
  const box = fixedBox(drawn, FOLDED_TEXT_HEIGHT, label, () => unfolded.add(key));
  box.classList.add("of-text");
  return box;
}

/** Why the ask that this form answers has not been shown whole, if so. @param {Element} form */
export function whyUnseen(form) {
  const message = form.closest("article");
  if (message?.querySelector(FOLDED)) return "Part of what came with it is folded: read it, then answer.";
  const files = [...(message?.querySelectorAll(".preview .file") ?? [])];
  if (files.some((file) => !file.querySelector(".file-content"))) return "A file that came with it has not loaded yet.";
}

/** Opens all that is folded above this form, and shows the first of it. @param {Element} form */
export function unfoldContext(form) {
  const boxes = [...(form.closest("article")?.querySelectorAll(FOLDED) ?? [])];
  for (const box of boxes) {
    /** @type {HTMLElement} */ (box.querySelector(":scope > .show-all, .document-foot button")).click();
  }
  showRowWhole(form);
  if (boxes[0]?.getBoundingClientRect().top < 0) boxes[0].scrollIntoView();
}

/** @param {HTMLElement} content @param {number} height @param {() => void} [onExpand] */
function fixedBox(content, height, label = "Cut short. Show all", onExpand) {
  function expand() {
    onExpand?.();
    box.style.height = "";
    box.classList.remove("cut");
  }
  const box = h("div", "preview", content, button(label, expand, "show-all"));
  box.style.height = `${height}px`;
  new ResizeObserver(() => box.classList.toggle("cut", content.offsetHeight > box.offsetHeight + 1)).observe(content);
  return box;
}

/** @param {number} length @param {HTMLElement} file */
function preview(length, file) {
  const box = fixedBox(file, AROUND_THE_LINES + LINE * Math.min(Math.ceil(length / SHORT_LINE), MOST_LINES));
  // A long backlog loads only the files that she comes to.
  whenVisible(box, () => box.querySelector("details")?.toggleAttribute("open", true));
  return box;
}
