// An attached image: its thumbnail, in a box that has its size before anything is loaded, and the full view.

import { h, whenVisible } from "../lib/dom.js";
import { fileSize } from "../lib/words.js";
import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialogs.js";
import { icon } from "../ui/icons.js";
import { errorMessage } from "../ui/toast.js";
import { download, imageUrl, loadThumbnail } from "./attachment-contents.js";

const LARGEST = { width: 440, height: 300 };

/** @param {Attachment} attachment @param {string} thumbnailUrl */
export function imageBlock(attachment, thumbnailUrl) {
  const { name, size } = attachment;
  const [width, height] = [Number(attachment.width), Number(attachment.height)];
  const image = h("img", { alt: "" });
  const status = h("span", "muted", "Loading…");
  const box = button([image, status], open, "thumbnail", { "aria-label": `View ${name}` });
  const scale = Math.min(1, LARGEST.width / width, LARGEST.height / height);
  box.style.width = `${Math.ceil(width * scale)}px`;
  box.style.aspectRatio = `${width} / ${height}`;
  let failed = false;

  async function load() {
    [failed, status.textContent] = [false, "Loading…"];
    try {
      await loadThumbnail(image, thumbnailUrl);
      status.remove();
    } catch (error) {
      [failed, status.textContent] = [true, `${errorMessage(error)} Tap to try again.`];
    }
  }
  function open() {
    return failed ? load() : viewImage(attachment);
  }

  whenVisible(box, load);
  return h("figure", "attachment", box, h("figcaption", {}, h("span", "clip", name), fileSize(size)));
}

/** @param {Attachment} attachment */
function viewImage(attachment) {
  const { name, url, width, height } = attachment;
  const image = h("img", { alt: name, width, height, onclick: zoom });
  const frame = h("div", { class: "image-frame", tabindex: 0 }, image);
  const status = h("p", { class: "muted grow", role: "status" }, "Loading…");
  const zoomer = button("Actual size", () => zoom(), "button", { "aria-pressed": "false" });
  const saver = button([icon("download"), "Download"], () => download(attachment));
  const dialog = openDialog(name, [frame, h("div", "buttons", status, zoomer, saver)], "image-view");

  /** Between fitted and actual size. What she tapped ends up in the middle. @param {MouseEvent} [tap] */
  function zoom(tap) {
    const [x, y] = tap ? [tap.offsetX / image.width, tap.offsetY / image.height] : [0, 0];
    zoomer.ariaPressed = String(frame.classList.toggle("actual"));
    frame.scrollTo(x * image.width - frame.clientWidth / 2, y * image.height - frame.clientHeight / 2);
  }

  const closing = new AbortController();
  dialog.addEventListener("close", () => {
    closing.abort();
    URL.revokeObjectURL(image.src);
  });
  imageUrl(url, closing.signal).then(
    (source) => ([image.src, status.textContent] = [source, `${width} × ${height}`]),
    (error) => (status.textContent = errorMessage(error)),
  );
}
