// An attachment that is no image: a download, and for text a look at its start.

import { h } from "../lib/dom.js";
import { fileSize } from "../lib/words.js";
import { button, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { showError } from "../ui/toast.js";
import { OPENING_BYTES, download, readOpening } from "./attachment-contents.js";
import { fileLines, fileSummary } from "./file-block.js";
import { announceLoaded } from "./file-contents.js";

const TEXT = /^text\/|[/+](json|xml|javascript|x-sh)$/;

/** Whether opening it shows all of it. @param {Attachment} attachment */
export const isShortText = ({ mediaType, size, thumbnailUrl }) =>
  !thumbnailUrl && TEXT.test(mediaType) && size <= OPENING_BYTES;

/** @param {Attachment} attachment */
export function attachmentBlock(attachment) {
  const { name, mediaType, size } = attachment;
  const amount = h("span", "muted amount", fileSize(size));
  /** @param {number} bytes */
  const showProgress = (bytes) => (amount.textContent = `${Math.floor((100 * bytes) / size)}%`);
  const save = () => download(attachment, showProgress).finally(() => (amount.textContent = fileSize(size)));
  const saver = iconButton("download", `Download ${name}`, save);
  const row = TEXT.test(mediaType)
    ? textFile(attachment, amount)
    : button([icon("file"), h("span", "clip grow", name), amount], () => saver.click(), "file");
  return h("div", "attachment", row, saver);
}

/** Its start is read when it is first opened. @param {Attachment} attachment @param {HTMLElement} amount */
function textFile(attachment, amount) {
  const { name, size } = attachment;
  const summary = fileSummary(name, amount);
  const element = h("details", "file", summary);

  async function load() {
    const lines = fileLines(name, { content: await readOpening(attachment) });
    const rest = `This is the first ${fileSize(OPENING_BYTES)} of ${fileSize(size)}. Download it for the rest.`;
    const content = h("div", "file-content", lines, size > OPENING_BYTES && h("p", "file-rest", rest));
    element.replaceChildren(summary, content);
    announceLoaded(content);
  }
  element.ontoggle = () => element.open && element.childElementCount === 1 && load().catch(showError);
  return element;
}
