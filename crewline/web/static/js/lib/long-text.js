// Text past the message limit travels as a document. Its name says how the page shows it.

export const PROSE_NAME = "message.md";
export const LOG_NAME = "message.log";

/** A log keeps its lines and spacing, and is not read as Markdown. @param {string} name */
export const isLogName = (name) => /\.log$/i.test(name);

const MARKDOWN_LINE = /^\s*(#{1,6} |[-*+] |\d+[.)] |> |\|)/;
const LONGEST_USUAL_LOG_LINE = 300;

/**
 * A guess, which the writer can overrule. Prose has paragraphs, lists or fences;
 * a program's output is line after line.
 * @param {string} text
 */
export function looksLikeLog(text) {
  if (/^ {0,3}(```|~~~)[\w-]*\r?$/m.test(text)) return false;
  const lines = text.trim().split("\n");
  const prose = lines.filter((line) => !line.trim() || MARKDOWN_LINE.test(line));
  return text.length / lines.length < LONGEST_USUAL_LOG_LINE && prose.length < lines.length / 4;
}
