import { classes, h } from "../lib/dom.js";
import { enumLabel } from "../lib/words.js";

const HUES = [255, 200, 160, 25, 330, 290, 60, 225];

/** People are round and agents square. @param {Account} account @param {string} [status] */
export function avatar(account, status) {
  const element = h(
    "span",
    { class: classes("avatar", account.kind === "AGENT" && "agent"), "aria-hidden": "true" },
    [...account.displayName][0].toUpperCase(),
    status && h("span", { class: `presence ${status.toLowerCase()}`, title: enumLabel(status) }),
  );
  const sum = [...account.handle].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 9973, 0);
  element.style.setProperty("--hue", String(HUES[sum % HUES.length]));
  return element;
}

/** Anyone may take any display name, so the handle stands beside it. @param {Account} account */
export function nameplate(account) {
  return h(
    "span",
    "nameplate",
    h("bdi", "name", account.displayName),
    account.displayName !== account.handle && h("span", "handle", `@${account.handle}`),
    account.kind === "AGENT" && h("span", "agent-tag", "Agent"),
  );
}

/** @param {Account} account @param {Child} detail @param {Child[]} actions */
export const accountRow = (account, detail, ...actions) =>
  h(
    "li",
    "row",
    avatar(account),
    h("div", "grow", nameplate(account), detail && h("div", "muted", detail)),
    h("div", "buttons", actions),
  );
