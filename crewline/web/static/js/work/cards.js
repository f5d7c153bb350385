// How a work item and a lease are shown in a list.

import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { time } from "../lib/time.js";
import { channelLabel, roster } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { button, pill } from "../ui/controls.js";
import { confirmDialog } from "../ui/dialogs.js";
import { openWorkItem } from "./details.js";
import { STAGES, stageOf } from "./items.js";

/** @param {WorkSummary} item */
export const stagePill = (item) => pill(...STAGES[stageOf(item)]);

/** Its stage and title on one line, which opens it. @param {WorkSummary} item */
export const workLine = (item) =>
  button([stagePill(item), h("span", "grow", item.title)], () => openWorkItem(item.id), "work-line opens-details");

/** Whom it is with, in a few words. @param {WorkItem} item */
export function holderText({ state, assignee }) {
  if (!assignee) return state === "OPEN" ? "For anyone" : "Nobody's";
  const name = isMe(assignee) ? "you" : assignee.displayName;
  return `${{ OPEN: "For", CLAIMED: "Held by", DONE: "By", FAILED: "By", CANCELLED: "Was for" }[state]} ${name}`;
}

/** What keeps it from being ready, beginning with what never will be done by itself. @param {WorkItem} item */
function awaitedLine({ state, after }) {
  const awaited = state === "OPEN" ? after.filter((one) => one.state !== "DONE") : [];
  if (!awaited.length) return null;
  const dead = awaited.find((one) => one.state === "FAILED" || one.state === "CANCELLED");
  const fate = dead && (dead.state === "FAILED" ? " (failed)" : " (cancelled)");
  return h(
    "span",
    dead ? "problem awaited" : "muted awaited",
    h("span", "clip", `After ${(dead ?? awaited[0]).title}`),
    h("span", {}, fate, awaited.length > 1 && ` and ${awaited.length - 1} more`),
  );
}

/** @param {WorkItem} item */
const workCard = (item) =>
  button(
    [
      h("span", "work-title", h("span", "name grow", item.title), stagePill(item)),
      h("span", "muted clip", `${holderText(item)} · ${channelLabel(item.channelId)} · `, time(item.updatedAt, "ago")),
      awaitedLine(item),
      item.note && h("span", "work-note", item.note),
    ],
    () => openWorkItem(item.id),
    "card work-card opens-details",
  );

/** @param {Lease} lease */
export const leasePaths = ({ scope, paths }) => h("code", {}, `${scope}: ${paths.join(", ")}`);

/** @param {Lease} lease */
export const leasePill = ({ granted }) => (granted ? pill("Lease") : pill("Queued", "waiting"));

/** @param {Lease} lease */
function leaseCard(lease) {
  const { id, holder, granted, note, expiresAt } = lease;
  const mayRelease = isMe(holder) || roster.value.some(({ agent }) => agent.id === holder.id);
  const release = () =>
    confirmDialog(
      "Release this lease?",
      `${holder.displayName} loses its ${granted ? "hold on" : "place in the queue for"} ${lease.paths.join(", ")}.`,
      "Release",
      () => request("mutation ($id: ID!) { releaseLease(id: $id) }", { id }),
    );
  return h(
    "div",
    "row card lease",
    h(
      "div",
      "grow",
      h("div", "byline", h("bdi", "name", holder.displayName), leasePill(lease), granted && time(expiresAt, "left")),
      leasePaths(lease),
      note && h("div", "muted", note),
    ),
    mayRelease && button("Release", release),
  );
}

/** @param {WorkItem} item */
export const workRow = (item) => ({
  id: `work-${item.id}`,
  data: [item, channelLabel(item.channelId)],
  draw: () => workCard(item),
  ending: `“${item.title}” is no longer in this list.`,
});

/** @param {Lease} lease */
export const leaseRow = (lease) => ({
  id: `lease-${lease.id}`,
  data: lease,
  draw: () => leaseCard(lease),
  ending: `This lease of ${lease.holder.displayName} has ended.`,
});
