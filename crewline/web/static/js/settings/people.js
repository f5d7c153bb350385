import { allPages, request } from "../api/client.js";
import { Resource } from "../api/resource.js";
import { h } from "../lib/dom.js";
import { bareHandle, enumLabel } from "../lib/words.js";
import { handleOf } from "../state/directory.js";
import { isMe, viewer } from "../state/viewer.js";
import { button, iconButton, pill } from "../ui/controls.js";
import { confirmDialog, formDialog } from "../ui/dialogs.js";
import { NEW_PASSWORD, VERBATIM, choice, field, select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { memberList } from "../ui/steady-rows.js";
import { section } from "../ui/page.js";
import { accountRow } from "../ui/people.js";
import { showError } from "../ui/toast.js";
import { showSignInLink } from "./sign-in-link.js";

/** @type {Record<Schema.Role, string>} */
const ROLE_NAMES = { MEMBER: "Member", ADMIN: "Admin" };
const ROLES = Object.entries(ROLE_NAMES);
const ABOUT_BUILT_IN =
  "Built in, and not a person: commands on the server, such as crewline user add, run as this account. It always stays an admin.";
const MEMBERS = `query ($after: String) { viewer { organizations { id members(first: 200, after: $after) {
  pageInfo { ...NextPage } nodes { ...OrganizationMember } } } } }`;
const ADD = `mutation ($id: ID!, $handle: String!, $role: Role) {
  addOrganizationMember(organizationId: $id, handle: $handle, role: $role) { id } }`;
const REMOVE =
  "mutation ($id: ID!, $handle: String!) { removeOrganizationMember(organizationId: $id, handle: $handle) { id } }";

/** @param {AbortSignal} signal */
export const peopleSettings = (signal) =>
  Promise.all(viewer.value.organizations.map((one) => organizationSection(one, signal)));

/** @param {Organization} organization @param {AbortSignal} signal */
async function organizationSection({ id, name, viewerRole }, signal) {
  const manages = viewerRole === "ADMIN";
  const list = memberList("rows card", row, "Removed");
  const members = new Resource(
    /** @type {OrganizationMember[]} */ ([]),
    () =>
      allPages(async (after) => {
        const { organizations } = (await request(MEMBERS, { after })).viewer;
        return organizations.find((one) => one.id === id)?.members;
      }),
    ["AccountChanged"],
    signal,
  );
  /** @param {Promise<unknown>} mutation */
  async function reloadAfter(mutation) {
    await mutation;
    await members.load();
    list.reset(members.value);
  }

  /** @param {OrganizationMember} member */
  function row({ role, account }) {
    const { handle } = account;
    if (account.builtIn) return accountRow(account, ABOUT_BUILT_IN, pill(enumLabel(role)));
    if (!manages || isMe(account)) return accountRow(account, null, pill(enumLabel(role)));
    const roles = select({ "aria-label": `Role of ${handle}` }, ROLES, role);
    roles.onchange = () =>
      reloadAfter(
        request(ADD, { id, handle: handleOf(account), role: /** @type {Schema.Role} */ (roles.value) }),
      ).catch((error) => {
        roles.value = role;
        showError(error);
      });
    const remove = () =>
      confirmDialog(`Remove ${handle}?`, `They and their agents lose all access to ${name}.`, "Remove", () =>
        reloadAfter(request(REMOVE, { id, handle: handleOf(account) })),
      );
    const link = () => showSignInLink(`Sign in ${handle}`, handleOf(account));
    return accountRow(
      account,
      null,
      roles,
      viewer.value.isBootstrapAdmin && iconButton("link", `Sign-in link for ${handle}`, link),
      iconButton("trash", `Remove ${handle}`, remove),
    );
  }

  const handleField = () => field("Handle", "handle", { ...VERBATIM, required: true });
  function newUser() {
    const fields = [
      handleField(),
      field("Display name", "displayName", { placeholder: "Optional" }),
      field("First password", "password", {
        ...NEW_PASSWORD,
        required: !viewer.value.isBootstrapAdmin,
        hint: "At least 8 characters. Pass it on; they can change it in Settings.",
      }),
      choice("Role", "role", ROLES, "Admins manage users. They read nothing extra."),
    ];
    formDialog("New user", fields, "Create user", ({ handle, displayName, password, role }) =>
      reloadAfter(
        request("mutation ($input: CreateUserInput!) { createUser(input: $input) { id } }", {
          input: { handle, displayName, password, role: /** @type {Schema.Role} */ (role), organizationId: id },
        }),
      ),
    );
  }
  function addExisting() {
    const fields = [handleField(), h("p", "muted", "They join as a member. You can change their role afterwards.")];
    formDialog(`Add a user to ${name}`, fields, "Add", async ({ handle }) => {
      const wanted = bareHandle(handle).toLowerCase();
      const present = members.value.find(({ account }) => account.handle.toLowerCase() === wanted);
      if (present) throw new Error(`${present.account.handle} is already in ${name}.`);
      await reloadAfter(request(ADD, { id, handle }));
    });
  }

  members.listen(() => list.show(members.value));
  await members.load();
  return section(
    `Users of ${name}`,
    manages && [button("Add existing", addExisting), button([icon("plus"), "New user"], newUser)],
    list.element,
  );
}
