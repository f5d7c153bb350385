import { h } from "./dom.js";

/** Marks `words` in the text under `root`. @param {HTMLElement} root @param {string[]} words */
export function highlight(root, words) {
  if (!words.length) return;
  const patterns = [...words]
    .sort((a, b) => b.length - a.length)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
    // `it` is not marked in `with`, but `Retries` is in `maxRetries`.
    .map((word) => `${/^[a-z]/.test(word) ? "(?<![A-Za-z])" : ""}${word}${/[a-z]$/.test(word) ? "(?![a-z])" : ""}`);
  const pattern = new RegExp(`(${patterns.join("|")})`);
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
  for (const text of texts) {
    const parts = text.data.split(pattern);
    if (parts.length > 1)
      text.replaceWith(
        h(
          "span",
          {},
          parts.map((part, index) => (index % 2 ? h("mark", {}, part) : part)),
        ),
      );
  }
}
