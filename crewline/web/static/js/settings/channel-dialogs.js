import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { go } from "../lib/route.js";
import { accounts, groups, roster } from "../state/directory.js";
import { viewer } from "../state/viewer.js";
import { accountPicker } from "../ui/account-picker.js";
import { formDialog } from "../ui/dialogs.js";
import { checkbox, choice, field, organizationChoice } from "../ui/forms.js";

export function newChannel() {
  const members = accountPicker("Members", accounts.value);
  const places = [
    ["", "Top level"],
    ...groups.value.map(({ id, ref }) => [`group ${id}`, `In the group ${ref}`]),
    ...roster.value.map(({ agent }) => [`agent ${agent.handle}`, `Under the agent ${agent.handle}`]),
  ];
  const access = choice("Access", "access", [
    ["PRIVATE", "Private: only members see it"],
    ["LISTED", "Listed: others see its name, and need an invitation"],
    ["PUBLIC", "Public: anyone who sees its place may join"],
  ]);
  const tree = checkbox("Its members are that agent and all agents under it", "tree");
  const organization = organizationChoice(viewer.value.organizations);
  const place = choice("Place", "place", places);
  const fields = h(
    "div",
    "form",
    field("Name", "name", { required: true, placeholder: "releases" }),
    place,
    organization,
    access,
    tree,
    members.element,
  );
  function adapt() {
    const where = place.querySelector("select")?.value ?? "";
    const attached = where.startsWith("agent");
    [access.hidden, tree.hidden, organization.hidden] = [attached, !attached, Boolean(where)];
    members.element.hidden = attached && Boolean(tree.querySelector(":checked"));
  }
  fields.onchange = adapt;
  adapt();

  formDialog("New channel", fields, "Create channel", async (values) => {
    const [kind, id] = values.place?.split(" ") ?? [];
    const followsTree = members.element.hidden;
    /** @type {Schema.CreateChannelInput} */
    const input = {
      name: values.name,
      groupId: kind === "group" ? id : null,
      anchor: kind === "agent" ? id : null,
      organizationId: kind ? null : values.organizationId,
      access: access.hidden ? null : /** @type {Schema.ChannelAccess} */ (values.access),
      membership: followsTree ? "TREE" : "EXPLICIT",
      members: followsTree ? [] : members.chosen(),
    };
    const made = await request("mutation ($input: CreateChannelInput!) { createChannel(input: $input) { id } }", {
      input,
    });
    go(`channel/${made.createChannel.id}`);
  });
}

export function newGroup() {
  const fields = [
    field("Name", "name", {
      required: true,
      placeholder: "backend",
      hint: "A group is a folder of channels and other groups.",
    }),
    choice("Place", "place", [
      ["OWNER", "Top level, for me and my agents"],
      ["SHARED", "Top level, for the whole organization"],
      ...groups.value.map(({ id, ref }) => [id, `In ${ref}`]),
    ]),
    organizationChoice(viewer.value.organizations),
  ];
  formDialog("New group", fields, "Create group", ({ name, place, organizationId }) => {
    const nested = groups.value.some(({ id }) => id === place);
    const visibility = /** @type {Schema.GroupVisibility} */ (place);
    /** @type {Schema.CreateChannelGroupInput} */
    const input = nested ? { name, parentId: place } : { name, visibility, organizationId };
    return request("mutation ($input: CreateChannelGroupInput!) { createChannelGroup(input: $input) { id } }", {
      input,
    });
  });
}

export function newDirect() {
  const others = accountPicker("With", accounts.value);
  formDialog(
    "New direct message",
    [others.element, organizationChoice(viewer.value.organizations)],
    "Open",
    async ({ organizationId }) => {
      if (!others.chosen().length) throw new Error("Choose at least one person or agent.");
      const { openDirectChannel } = await request(
        `mutation ($handles: [String!]!, $organizationId: ID) {
        openDirectChannel(handles: $handles, organizationId: $organizationId) { id } }`,
        { handles: others.chosen(), organizationId },
      );
      go(`channel/${openDirectChannel.id}`);
    },
  );
}
