import { h } from "../lib/dom.js";
import { bareHandle } from "../lib/words.js";
import { isMe } from "../state/viewer.js";
import { VERBATIM, checkbox, labelled } from "./forms.js";
import { avatar, nameplate } from "./people.js";

/** A list of other accounts to tick, with a filter. @param {string} label @param {Account[]} accounts */
export function accountPicker(label, accounts) {
  const rows = accounts
    .filter((account) => !isMe(account))
    .map((account) => ({ account, row: checkbox([avatar(account), nameplate(account)], "") }));
  const filter = h("input", { ...VERBATIM, type: "search", placeholder: "Filter by name", autocomplete: "off" });
  filter.oninput = () => {
    const typed = bareHandle(filter.value).toLowerCase();
    for (const { account, row } of rows)
      row.hidden = !`${account.handle} ${account.displayName}`.toLowerCase().includes(typed);
  };
  const element = labelled(label, filter);
  element.append(
    h(
      "div",
      "picker",
      rows.length ? rows.map(({ row }) => row) : h("p", "muted", "There is nobody else to choose yet."),
    ),
  );
  return {
    element,
    chosen: () => rows.filter(({ row }) => row.querySelector(":checked")).map(({ account }) => account.handle),
  };
}
