import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/words.js";
import { button, copy, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { complain } from "../ui/toast.js";

const LINES_AT_ONCE = 1_000;
const CONTENT = `query ($id: ID!, $limit: Int!) {
  message(id: $id) { blocks { ... on FileBlock { content(limit: $limit) } } } }`;

/** A file, read when it is first opened. @param {Message} message @param {FileBlock} block */
export function fileBlock(message, block) {
  const summary = h(
    "summary",
    {},
    icon("chevron"),
    icon("file"),
    h("span", "clip grow", block.name),
    h("span", "muted", counted(block.length, "character")),
  );
  const element = h("details", "file", summary);

  async function load() {
    const data = await request(CONTENT, { id: message.id, limit: block.length });
    /** @type {string} */
    const content = data.message.blocks[message.blocks.indexOf(block)]?.content ?? "";
    const isDiff = /\.(diff|patch)$/i.test(block.name) || /^(diff --git |--- )/.test(content);
    const lines = content.split(/(?<=\n)/);
    const code = h("code");
    const more = button("Show more", showMore);
    function showMore() {
      code.append(...lines.splice(0, LINES_AT_ONCE).map((line) => (isDiff ? h("span", diffClass(line), line) : line)));
      more.hidden = !lines.length;
    }
    showMore();
    const copier = iconButton("copy", `Copy ${block.name}`, () => copy(content));
    element.replaceChildren(summary, h("div", "file-content", h("pre", { tabindex: 0 }, code, more), copier));
  }
  element.ontoggle = () => element.open && element.childElementCount === 1 && load().catch(complain);
  return element;
}

/** The classes that the server gives a fenced diff. @param {string} line */
function diffClass(line) {
  if (/^(diff |index |--- |\+\+\+ )/.test(line)) return "gh";
  return { "+": "gi", "-": "gd", "@": "gu" }[line[0]] ?? "";
}
