import { h } from "../lib/dom.js";
import { lasting } from "../lib/patch.js";
import { withDirectionMarks } from "../lib/words.js";
import { me } from "../state/viewer.js";
import { copy, iconButton } from "../ui/controls.js";

/** A table of up to so many columns wraps its cells to fit any screen. */
const FITTING_COLUMNS = 4;

/** The only way that HTML from outside enters the page. @param {string} html Sanitised by the server. */
export function markdown(html) {
  const element = h("div", "markdown");
  element.innerHTML = html;
  element.querySelectorAll("pre").forEach(addCopyButton);
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) texts.currentNode.nodeValue = withDirectionMarks(texts.currentNode.nodeValue ?? "");
  element.querySelectorAll("table").forEach(fitOrMark);
  for (const link of element.querySelectorAll("a")) if (link.origin !== location.origin) link.target = "_blank";
  for (const wide of element.querySelectorAll("pre, table")) wide.setAttribute("tabindex", "0");
  const mine = [`@${me().handle.toLowerCase()}`, "@everyone"];
  for (const mention of element.querySelectorAll(".mention")) {
    mention.classList.toggle("mine", mine.includes(mention.textContent?.toLowerCase() ?? ""));
  }
  // An edit leaves alone the paragraphs and code that it does not change.
  for (const part of element.children) lasting(part, part.outerHTML);
  return element;
}

/** @param {HTMLPreElement} code */
function addCopyButton(code) {
  // With its last line end, a command would run as soon as it was pasted.
  const text = (code.textContent ?? "").replace(/\n$/, "");
  const holder = h("div", "code");
  code.replaceWith(holder);
  holder.append(
    code,
    iconButton("copy", "Copy code", () => copy(text)),
  );
}

/** A phone draws no scroll bar, so a table that is too wide says so. @param {HTMLTableElement} table */
function fitOrMark(table) {
  const columns = table.rows[0].cells.length;
  if (columns <= FITTING_COLUMNS) return table.classList.add("fitted");
  // Its line is always there, so that showing it moves nothing.
  const mark = h("p", "more-columns", `${columns} columns. Scroll sideways for the rest →`);
  // One part, since the mark belongs to this very table.
  const holder = h("div");
  table.replaceWith(holder);
  holder.append(mark, table);
  new ResizeObserver(() => mark.classList.toggle("needed", table.scrollWidth > table.clientWidth + 1)).observe(table);
}
