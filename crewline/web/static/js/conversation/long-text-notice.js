import { h } from "../lib/dom.js";
import { LOG_NAME, PROSE_NAME, looksLikeLog } from "../lib/long-text.js";
import { lengthOf } from "../lib/words.js";
import { viewer } from "../state/viewer.js";

/** @param {number} bytes */
const kibibytes = (bytes) => `${Math.ceil(bytes / 1024).toLocaleString()} KiB`;

/** Says in the composer what becomes of text past the message limit. */
export function longTextNotice() {
  const status = h("span", { role: "status" });
  const asLog = h("input", { type: "checkbox" });
  const logChoice = h("label", "checkbox", asLog, "Show as a log");
  const element = h("div", { class: "long-text", hidden: true }, status, logChoice);
  let chosenByWriter = false;
  asLog.onchange = () => (chosenByWriter = true);

  /** Gives whether the text can be sent. @param {string} text */
  function update(text) {
    const { maxMessageCharacters, maxFileBytes } = viewer.value;
    const isLong = lengthOf(text) > maxMessageCharacters;
    const bytes = isLong ? new Blob([text]).size : 0;
    const tooLong = bytes > maxFileBytes;
    if (!isLong) chosenByWriter = false;
    else if (!chosenByWriter) asLog.checked = looksLikeLog(text);
    element.hidden = !isLong;
    logChoice.hidden = tooLong;
    status.className = tooLong ? "problem" : "muted";
    status.textContent = tooLong
      ? `Too long to send: ${kibibytes(bytes)}, and a message holds ${kibibytes(maxFileBytes)}. Shorten it, or attach it as a file.`
      : `Over ${maxMessageCharacters.toLocaleString()} characters, so it goes as a document.`;
    return !tooLong;
  }

  /** Undefined for text that fits a message. */
  const documentName = () => (element.hidden ? undefined : asLog.checked ? LOG_NAME : PROSE_NAME);
  return { element, update, documentName };
}
