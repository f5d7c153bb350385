// Making, renaming, moving and deleting groups of channels.

import { request } from "../api/client.js";
import { watch } from "../lib/cell.js";
import { h } from "../lib/dom.js";
import { countOf, listed } from "../lib/words.js";
import { channels, groups } from "../state/directory.js";
import { isMe, me, organizationsAsAdmin, viewer } from "../state/viewer.js";
import { button, iconButton } from "../ui/controls.js";
import { confirmDialog, editDialog, formDialog } from "../ui/dialogs.js";
import { choice, field, organizationChoice } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { section, settingRow } from "../ui/page.js";
import { steadyRows } from "../ui/steady-rows.js";

const CREATE = "mutation ($input: CreateChannelGroupInput!) { createChannelGroup(input: $input) { id } }";
const UPDATE = `mutation ($id: ID!, $name: String, $parentId: ID, $toTop: Boolean! = false, $visibility: GroupVisibility) {
  updateChannelGroup(id: $id, name: $name, parentId: $parentId, toTop: $toTop, visibility: $visibility) { id } }`;
const DELETE =
  "mutation ($id: ID!, $moveContents: Boolean!) { deleteChannelGroup(id: $id, moveContents: $moveContents) }";
/** @type {Record<Schema.GroupVisibility, string>} */
const SEEN_BY = { OWNER: "me and my agents", SHARED: "the whole organization" };
const MOST_NAMED = 5;

/** Such as "eng/infra", or "eng/infra (bo's)" if the top-level group is a colleague's. @param {Group} group */
export function pathOf({ ref }) {
  const [, owner, ...names] = ref.split("/");
  return names.join("/") + (owner === `~${me().handle}` ? "" : ` (${owner.slice(1)}'s)`);
}

/** @param {Group} group @param {Group} top */
const isWithin = (group, top) =>
  group.organizationId === top.organizationId && `${group.ref}/`.startsWith(`${top.ref}/`);

/** @param {Group[]} some */
const channelsIn = (some) => channels.value.filter(({ group }) => some.some(({ id }) => id === group?.id));

/** A place is a group's id, or a visibility for the top level. @param {Group[]} parents @param {string} [chosen] */
function placeChoice(parents, chosen) {
  const tops = Object.entries(SEEN_BY).map(([visibility, who]) => [visibility, `Top level, for ${who}`]);
  const options = [...tops, ...parents.map((group) => [group.id, `In ${pathOf(group)}`])];
  return choice("Place", "place", options, undefined, chosen);
}

/** @param {string} place @param {Group[]} parents Those that were offered. */
function readPlace(place, parents) {
  const parent = parents.find(({ id }) => id === place);
  return { parentId: parent?.id, visibility: parent?.visibility ?? /** @type {Schema.GroupVisibility} */ (place) };
}

export function newGroup() {
  const parents = groups.value;
  const fields = [
    field("Name", "name", {
      required: true,
      placeholder: "backend",
      hint: "A group is a folder of channels and other groups. Rename, move or delete it in Settings.",
    }),
    placeChoice(parents),
    organizationChoice(viewer.value.organizations),
  ];
  return formDialog("New group", fields, "Create group", async ({ name, place, organizationId }) => {
    const { parentId, visibility } = readPlace(place, parents);
    await request(CREATE, { input: parentId ? { name, parentId } : { name, visibility, organizationId } });
    await groups.load();
  });
}

/** @param {Group} group */
function editGroup(group) {
  const parents = groups.value.filter((one) => one.organizationId === group.organizationId && !isWithin(one, group));
  const place = placeChoice(parents, group.parent?.id ?? group.visibility);
  const effect = h("p", { class: "notice", role: "status" });
  function describe() {
    const { visibility } = readPlace(place.querySelector("select")?.value ?? "", parents);
    effect.classList.toggle("warning", visibility !== group.visibility);
    effect.textContent =
      visibility === group.visibility ? "Who sees it stays the same." : changeOfSight(group, visibility);
  }
  place.onchange = describe;
  describe();
  const fields = [field("Name", "name", { value: group.name, required: true }), place, effect];
  return editDialog("Edit group", fields, async ({ name, place }) => {
    // The visibility that she was told of goes along, so the server refuses if it has changed meanwhile.
    const moved = place ? readPlace(place, parents) : undefined;
    await request(UPDATE, { id: group.id, name, ...moved, toTop: Boolean(moved && !moved.parentId) });
    await groups.load();
  });
}

/** @param {Group} group @param {Schema.GroupVisibility} visibility The one that it would get. */
function changeOfSight(group, visibility) {
  if (visibility === "OWNER") return "Others will no longer see this group. They keep the channels that they are in.";
  const inside = channelsIn(groups.value.filter((one) => isWithin(one, group)));
  /** @param {Schema.ChannelAccess} wanted */
  function named(wanted) {
    const names = inside.filter(({ access }) => access === wanted).map(({ name }) => `#${name}`);
    const more = names.splice(MOST_NAMED).length;
    return listed(more ? [...names, `${more} more`] : names);
  }
  return [
    "The whole organization will see this group.",
    named("PUBLIC") && `Anyone may join ${named("PUBLIC")}, and read all history.`,
    named("LISTED") && `Anyone will see the name and members of ${named("LISTED")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {Group} group */
function deleteGroup(group) {
  const { id, parent, visibility } = group;
  const held = channelsIn([group]).length;
  const moveContents = held > 0 || groups.value.some((one) => one.parent?.id === id);
  const above = groups.value.find((one) => one.id === parent?.id);
  const hides = held > 0 && !parent && visibility === "OWNER";
  const consequence = moveContents
    ? `What it holds moves to ${above ? pathOf(above) : "the top level"}. No channel is deleted.`
    : "You see nothing in it.";
  const privacy = hides ? " Its channels become private, so that nobody new sees them." : "";
  return confirmDialog(`Delete the group ${group.name}?`, consequence + privacy, "Delete", async () => {
    await request(DELETE, { id, moveContents });
    await groups.load();
  });
}

/** @param {AbortSignal} signal */
export async function groupSettings(signal) {
  const rows = () => groups.value.map((group) => ({ ...group, held: channelsIn([group]).length }));
  /** Her own change shows at once. @param {HTMLDialogElement} dialog */
  const tidyAfter = (dialog) => dialog.addEventListener("close", () => list.reset(rows()));

  /** @param {Group & {held: number}} group */
  function row(group) {
    const path = pathOf(group);
    const manages = isMe(group.owner) || organizationsAsAdmin().some(({ id }) => id === group.organizationId);
    return settingRow(
      path,
      `For ${SEEN_BY[group.visibility]} · ${countOf(group.held, "channel")}`,
      manages && [
        iconButton("edit", `Rename or move ${path}`, () => tidyAfter(editGroup(group))),
        iconButton("trash", `Delete ${path}`, () => tidyAfter(deleteGroup(group))),
      ],
    );
  }
  const list = steadyRows(
    "rows card",
    ({ id }) => id,
    row,
    (group) => settingRow(pathOf(group), "No longer here"),
  );
  watch([groups, channels], () => list.show(rows()), signal);
  return [
    section(
      "Groups",
      button([icon("plus"), "New group"], () => tidyAfter(newGroup())),
      h("p", "muted", "Folders of channels. Its owner or an admin can rename, move or delete one."),
      list.element,
    ),
  ];
}
