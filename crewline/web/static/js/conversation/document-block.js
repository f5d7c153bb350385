/** @import { LoadedFile } from "./file-contents.js" */
import { fill, h, whenVisible } from "../lib/dom.js";
import { isLogName } from "../lib/long-text.js";
import { countOf } from "../lib/words.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { errorMessage } from "../ui/toast.js";
import { fileLines } from "./file-block.js";
import { announceLoaded, cachedFile, loadFile } from "./file-contents.js";
import { markdown } from "./markdown.js";

/**
 * Text past the message limit, folded to its beginning. The fold has a fixed height,
 * so nothing moves when the text arrives.
 * @param {Message} message @param {FileBlock} block
 */
export function documentBlock(message, block) {
  const isLog = isLogName(block.name);
  const body = h("div", "document-body", h("p", "muted", "Loading…"));
  const size = h("span", "muted clip grow");
  const toggle = button("", async () => setOpen(await load(), !element.classList.contains("open")), "text-button");
  /** @type {HTMLElement} */
  const element = h("div", "document", body, h("div", "document-foot", icon("file"), size, toggle));
  /** @type {LoadedFile | null} */
  let drawn = null;

  /** @param {LoadedFile} file */
  function draw(file) {
    if (drawn) return;
    drawn = file;
    fill(body, isLog || file.html === null ? fileLines(block.name, file) : markdown(file.html));
    announceLoaded(body);
  }
  async function load() {
    const file = await loadFile(message, block);
    draw(file);
    return file;
  }
  /** @param {boolean} open */
  function showFold(open) {
    element.classList.toggle("open", open);
    if (open) element.classList.add("opened");
    toggle.textContent = open ? "Fold" : "Show all";
    toggle.setAttribute("aria-expanded", String(open));
    size.textContent = `${open ? "Whole" : "Folded"} ${isLog ? "log" : "document"} · ${countOf(block.length, "character")}`;
  }
  /** @param {LoadedFile} file @param {boolean} open */
  function setOpen(file, open) {
    file.open = open;
    showFold(open);
    if (!open) toggle.scrollIntoView({ block: "nearest" });
  }

  const cached = cachedFile(message, block);
  showFold(cached?.open ?? false);
  if (cached) draw(cached);
  else whenVisible(element, () => load().catch((error) => fill(body, h("p", "problem", errorMessage(error)))));
  // The keyboard must not move the focus to a link that the fold hides.
  body.addEventListener("focusin", ({ target }) => {
    if (drawn && !drawn.open && target instanceof Element && target.matches(":focus-visible")) setOpen(drawn, true);
  });
  return element;
}
