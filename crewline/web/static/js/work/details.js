// One work item in full, and what she may do with it. It shows the item as it was when opened, so nothing moves.

import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { time } from "../lib/time.js";
import { channelLabel } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialogs.js";
import { holderText, stagePill, workLine } from "./cards.js";
import { changeState, claim, editWorkItem, reassign } from "./forms.js";

const DETAILS = "query ($id: ID!) { workItem(id: $id) { ...WorkDetails } }";

/** @param {WorkDetails["history"][number]} change */
function historyLine({ kind, actor, assignee, note, at }) {
  const whom = assignee?.displayName ?? "anyone";
  const deed = {
    CREATED: "added it",
    CLAIMED: "claimed it",
    DONE: "finished it",
    FAILED: "marked it as failed",
    CANCELLED: "cancelled it",
    RELEASED: "released it",
    HANDED_OVER: `handed it to ${whom}`,
    REASSIGNED: `assigned it to ${whom}`,
    REOPENED: "reopened it",
    FREED: "freed it, since its holder was gone",
    EDITED: "edited it",
  }[kind];
  const line = h("div", "muted", `${actor?.displayName ?? "Crewline"} ${deed} · `, time(at, "ago"));
  return h("li", {}, line, note && h("p", "plain", note));
}

/** @param {WorkDetails} item @returns {[label: string, action: () => unknown][]} */
function actionsOn(item) {
  const { state, ready, assignee } = item;
  const unfinished = state === "OPEN" || state === "CLAIMED";
  const holds = state === "CLAIMED" && isMe(assignee);
  /** @type {[offered: boolean, label: string, action: () => unknown][]} */
  const all = [
    [ready && (!assignee || isMe(assignee)), "Claim", () => claim(item)],
    [holds, "Done", () => changeState(item, "DONE")],
    [holds, "Failed", () => changeState(item, "FAILED")],
    [state === "FAILED" || state === "CANCELLED", "Reopen", () => changeState(item, "OPEN")],
    [unfinished, "Reassign", () => reassign(item)],
    [unfinished, "Edit", () => editWorkItem(item)],
    [unfinished || state === "FAILED", "Cancel it", () => changeState(item, "CANCELLED")],
  ];
  return all.flatMap(([offered, label, action]) => (offered ? [[label, action]] : []));
}

/** @param {string} id */
export async function openWorkItem(id) {
  const item = (await request(DETAILS, { id })).workItem;
  if (!item) throw new Error("There is no such work item in your channels.");
  // One that is opened from another takes its place.
  /** @type {HTMLDialogElement | null} */ (document.querySelector("dialog.work-item"))?.close();
  /** @param {() => unknown} action */
  const closing = (action) => async () => {
    await action();
    dialog.close();
  };
  const lines = href(`channel/${item.channelId}`, { topic: "work" });
  const channel = h("a", { href: lines, onclick: () => dialog.close() }, channelLabel(item.channelId));
  /** @type {HTMLDialogElement} */
  const dialog = openDialog(
    item.title,
    [
      h("div", "byline", stagePill(item), h("span", "muted", `${holderText(item)} · `, channel, ` · Item ${item.id}`)),
      item.description && h("p", "plain", item.description),
      item.after.length > 0 && h("div", {}, h("h3", {}, "Comes after"), item.after.map(workLine)),
      h("div", {}, h("h3", {}, "History"), h("ul", "work-history", item.history.map(historyLine))),
      h(
        "div",
        "buttons",
        actionsOn(item).map(([label, action]) => button(label, closing(action))),
      ),
    ],
    "work-item wide",
  );
}
