// What came with an ask stands above its options, open, and in a box whose height does not wait for its content.
// A document brings such a box of its own.

import { h } from "../lib/dom.js";
import { button } from "../ui/controls.js";
import { otherMessage } from "./ask-replies.js";

const LINE = 20;
const AROUND_THE_LINES = 60;
const QUOTE_HEIGHT = 88;
const MOST_LINES = 12;
// A file's lines are not known before it is loaded. Those of diffs and logs are seldom shorter on average.
const SHORT_LINE = 16;

/**
 * Draws a message's blocks, with its asks after all else.
 * @param {Message["blocks"]} blocks @param {(block: Message["blocks"][number]) => HTMLElement} draw
 */
export function asksLast(blocks, draw) {
  const asks = blocks.filter((block) => block.__typename === "Ask");
  const undecided = asks.some(({ state }) => state === "PENDING");
  const context = blocks
    .filter((block) => block.__typename !== "Ask")
    .map((block) =>
      undecided && block.__typename === "FileBlock" && !block.document ? preview(block, draw(block)) : draw(block),
    );
  return [...context, ...asks.map(draw)];
}

/** The message that an ask replies to, where the channel is not there to show it. @param {Reply} message */
export const repliedTo = (message) =>
  fixedBox(h("div", "replied-to", otherMessage(message, "wrote earlier")), QUOTE_HEIGHT);

/** @param {HTMLElement} content @param {number} height */
function fixedBox(content, height) {
  function expand() {
    box.style.height = "";
    box.classList.remove("cut");
  }
  const box = h("div", "preview", content, button("Cut short. Show all", expand, "show-all"));
  box.style.height = `${height}px`;
  new ResizeObserver(() => box.classList.toggle("cut", content.offsetHeight > box.offsetHeight + 1)).observe(content);
  return box;
}

/** @param {FileBlock} block @param {HTMLElement} file */
function preview({ length }, file) {
  const box = fixedBox(file, AROUND_THE_LINES + LINE * Math.min(Math.ceil(length / SHORT_LINE), MOST_LINES));
  // A long backlog loads only the files that she comes to.
  const approach = new IntersectionObserver((entries) => {
    if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
    approach.disconnect();
    const folded = box.querySelector("details");
    if (folded) folded.open = true;
  });
  approach.observe(box);
  return box;
}
