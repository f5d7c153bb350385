/** @import { LoadedFile } from "./file-contents.js" */
import { h } from "../lib/dom.js";
import { countOf, withoutTerminalCodes } from "../lib/words.js";
import { button, copy, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { showError } from "../ui/toast.js";
import { announceLoaded, cachedFile, loadFile } from "./file-contents.js";

const LINES_AT_ONCE = 1_000;

/** A file, read when it is first opened. @param {Message} message @param {FileBlock} block */
export function fileBlock(message, block) {
  const summary = fileSummary(block.name, h("span", "muted", countOf(block.length, "character")));
  const element = h("details", "file", summary);

  /** @param {LoadedFile} file */
  function draw(file) {
    const copier = iconButton("copy", `Copy ${block.name}`, () => copy(file.content));
    const content = h("div", "file-content", fileLines(block.name, file), copier);
    element.replaceChildren(summary, content);
    announceLoaded(content);
  }
  async function toggled() {
    const file = await loadFile(message, block);
    file.open = element.open;
    if (element.childElementCount === 1) draw(file);
  }
  const cached = cachedFile(message, block);
  if (cached?.open) {
    draw(cached);
    element.open = true;
  }
  element.ontoggle = () => toggled().catch(showError);
  return element;
}

/** @param {string} name @param {Child} amount */
export const fileSummary = (name, amount) =>
  h("summary", {}, icon("chevron"), icon("file"), h("span", "clip grow", name), amount);

/** Text with its spacing kept, coloured if it is a diff. @param {string} name @param {Pick<LoadedFile, "content" | "linesShown">} file */
export function fileLines(name, file) {
  const text = withoutTerminalCodes(file.content);
  const isDiff = /\.(diff|patch)$/i.test(name) || /^(diff --git |--- .*\n\+\+\+ )/m.test(text);
  const lines = text.split(/(?<=\n)/);
  const code = h("code");
  const more = button("Show more", () => {
    const added = show(LINES_AT_ONCE);
    announceLoaded(added);
  });
  let shown = 0;

  /** @param {number} count */
  function show(count) {
    const next = lines.slice(shown, shown + count);
    const added = h("span", {}, isDiff ? next.map((line) => h("span", diffClass(line), line)) : next.join(""));
    code.append(added);
    file.linesShown = shown += next.length;
    more.hidden = shown === lines.length;
    more.textContent = `Show more (${countOf(lines.length - shown, "line")} left)`;
    return added;
  }
  show(file.linesShown ?? LINES_AT_ONCE);
  return h("pre", { class: "file-lines", tabindex: 0 }, code, more);
}

/** The classes that the server gives a fenced diff. @param {string} line */
function diffClass(line) {
  if (/^(diff |index |--- |\+\+\+ )/.test(line)) return "gh";
  return { "+": "gi", "-": "gd", "@": "gu" }[line[0]] ?? "";
}
