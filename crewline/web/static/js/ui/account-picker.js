import { h } from "../lib/dom.js";
import { bareHandle, listed } from "../lib/words.js";
import { isMe } from "../state/viewer.js";
import { VERBATIM, checkbox, labelled } from "./forms.js";
import { avatar, nameplate } from "./people.js";

/**
 * A list of other accounts to tick, with a filter. It says which owners would follow their agents in.
 * @param {string} label @param {OwnedAccount[]} accounts
 * @param {Account[]} present Those who are in the channel already.
 */
export function accountPicker(label, accounts, present = []) {
  /** The user who would gain access together with this agent. @param {OwnedAccount} account */
  const newOwnerOf = ({ owner }) => (isMe(owner) || present.some(({ id }) => id === owner?.id) ? null : owner);
  const rows = accounts
    .filter((account) => !isMe(account) && !account.builtIn)
    .map((account) => {
      const { owner } = account;
      const ownedBy = owner && !isMe(owner) && h("span", "muted", `owned by ${owner.handle}`);
      return { account, row: checkbox([avatar(account), nameplate(account), ownedBy], "") };
    });
  const ticked = () => rows.filter(({ row }) => row.querySelector(":checked")).map(({ account }) => account);

  const filter = h("input", { ...VERBATIM, type: "search", placeholder: "Filter by name", autocomplete: "off" });
  filter.oninput = () => {
    const typed = bareHandle(filter.value).toLowerCase();
    for (const { account, row } of rows)
      row.hidden = !`${account.handle} ${account.displayName}`.toLowerCase().includes(typed);
  };

  const ownerNote = h("p", { class: "notice owner-note", role: "status" });
  function describeOwners() {
    const agents = ticked().filter(newOwnerOf);
    ownerNote.classList.toggle("warning", agents.length > 0);
    ownerNote.textContent = ownersFollowing(agents);
  }
  describeOwners();

  const list = h(
    "div",
    { class: "picker", onchange: describeOwners },
    rows.length ? rows.map(({ row }) => row) : h("p", "muted", "There is nobody else to choose yet."),
  );
  const element = labelled(label, filter);
  element.append(list);
  // It is there before the first tick, so that ticking does not move the list.
  if (rows.some(({ account }) => newOwnerOf(account))) element.append(ownerNote);
  return {
    element,
    chosen: () => ticked().map(({ handle }) => handle),
  };
}

/** @param {OwnedAccount[]} agents */
function ownersFollowing(agents) {
  const owners = [...new Set(agents.flatMap(({ owner }) => (owner ? [owner.handle] : [])))];
  if (!owners.length) return "A colleague's agent brings its owner along.";
  const whose = agents.length === 1 ? agents[0].handle : "these agents";
  const who =
    owners.length === 1
      ? `${owners[0]} owns ${whose}, so comes along`
      : `${listed(owners)} own ${whose}, so come along`;
  return `${who} and can read everything here, including all history.`;
}
