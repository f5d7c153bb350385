import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { go } from "../lib/route.js";
import { accounts, groups, handleOf, roster } from "../state/directory.js";
import { viewer } from "../state/viewer.js";
import { accountPicker } from "../ui/account-picker.js";
import { formDialog } from "../ui/dialogs.js";
import { checkbox, choice, field, organizationChoice } from "../ui/forms.js";
import { pathOf } from "./groups.js";

const MOST_OTHERS = 8;

export function newChannel() {
  const members = accountPicker("Members", accounts.value);
  const agents = roster.value.map(({ agent }) => agent);
  const places = [
    ["", "Top level"],
    ...groups.value.map((group) => [`group ${group.id}`, `In the group ${pathOf(group)}`]),
    ...agents.map(({ id, handle }) => [`agent ${id}`, `Under the agent ${handle}`]),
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
      anchor: agents
        .filter((agent) => agent.id === id)
        .map(handleOf)
        .at(0),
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

export function newDirect() {
  const others = accountPicker("With", accounts.value);
  formDialog(
    "New direct message",
    [others.element, organizationChoice(viewer.value.organizations)],
    "Open",
    async ({ organizationId }) => {
      if (!others.chosen().length) throw new Error("Choose at least one person or agent.");
      if (others.chosen().length > MOST_OTHERS) throw new Error(`Choose at most ${MOST_OTHERS}, or make a channel.`);
      const { openDirectChannel } = await request(
        `mutation ($handles: [String!]!, $organizationId: ID) {
        openDirectChannel(handles: $handles, organizationId: $organizationId) { id } }`,
        { handles: others.chosen(), organizationId },
      );
      go(`channel/${openDirectChannel.id}`);
    },
  );
}
