import { h } from "../lib/dom.js";
import { me } from "../state/viewer.js";

/** The only way that HTML from outside enters the page. @param {string} html Sanitised by the server. */
export function markdown(html) {
  const element = h("div", "markdown");
  element.innerHTML = html;
  for (const link of element.querySelectorAll("a")) if (link.origin !== location.origin) link.target = "_blank";
  for (const wide of element.querySelectorAll("pre, table")) wide.setAttribute("tabindex", "0");
  const mine = [`@${me().handle.toLowerCase()}`, "@everyone"];
  for (const mention of element.querySelectorAll(".mention")) {
    mention.classList.toggle("mine", mine.includes(mention.textContent?.toLowerCase() ?? ""));
  }
  return element;
}
