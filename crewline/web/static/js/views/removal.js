// Tells a user that she was removed from an organization, also when it happened while the app was closed.

import { watch } from "../lib/cell.js";
import { h } from "../lib/dom.js";
import { recall, remember } from "../lib/storage.js";
import { signOut } from "../state/session.js";
import { me, myKey, viewer } from "../state/viewer.js";
import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialogs.js";
import { entrance } from "./entrance.js";

const CONSEQUENCE = "You and your agents have lost access to its channels. An admin can add you again.";

export const hasOrganization = () => viewer.value.organizations.length > 0;

const rememberOrganizations = () => remember(myKey("organizations"), viewer.value.organizations);

/** The names of the organizations that this browser last saw her in, and that she has left since. */
function lostOrganizations() {
  /** @type {Organization[]} */
  const known = recall(myKey("organizations")) ?? [];
  const lost = known.filter(({ id }) => !viewer.value.organizations.some((kept) => kept.id === id));
  return lost.map(({ name }) => name).join(", ");
}

/** Stands in for the app while she is in no organization. */
export function removedPage() {
  viewer.listen(() => hasOrganization() && location.reload());
  return entrance(
    `You were removed from ${lostOrganizations() || "your organization"}`,
    `${CONSEQUENCE} You are still signed in as ${me().handle}.`,
    h(
      "div",
      "buttons",
      button("Sign out", () => signOut()),
    ),
  );
}

export function announceRemovals() {
  let announcing = false;
  watch([viewer], () => {
    if (!hasOrganization()) return location.reload();
    if (announcing) return;
    const lost = lostOrganizations();
    if (!lost) return rememberOrganizations();
    announcing = true;
    openDialog(`You were removed from ${lost}`, h("p", {}, CONSEQUENCE)).addEventListener("close", () => {
      announcing = false;
      rememberOrganizations();
    });
  });
}
