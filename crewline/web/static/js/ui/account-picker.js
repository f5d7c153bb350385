import { h } from "../lib/dom.js";
import { bareHandle, listed } from "../lib/words.js";
import { handleOf } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { VERBATIM, checkbox, labelled, select } from "./forms.js";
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
  // Enter ticks the one whom she has named, and never submits the dialog.
  filter.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    const typed = bareHandle(filter.value).toLowerCase();
    const shown = typed ? rows.filter(({ row }) => !row.hidden) : [];
    const named = shown.length === 1 ? shown[0] : shown.find(({ account }) => account.handle.toLowerCase() === typed);
    const box = named?.row.querySelector("input");
    if (!box) return;
    box.checked = true;
    describeOwners();
    filter.select();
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
    chosen: () => ticked().map(handleOf),
  };
}

/**
 * A select of one account. `chosen` gives the handle that it has by then.
 * @param {string} label @param {string} name @param {Account[]} accounts
 * @param {{nobody?: string, chosen?: string}} options The label of an empty choice, and an account's id.
 */
export function accountChoice(label, name, accounts, { nobody, chosen } = {}) {
  const options = accounts.map(({ id, handle }) => [id, handle]);
  const control = select({ name }, nobody ? [["", nobody], ...options] : options, chosen);
  return {
    element: labelled(label, control),
    chosen: () =>
      accounts
        .filter(({ id }) => id === control.value)
        .map(handleOf)
        .at(0),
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
