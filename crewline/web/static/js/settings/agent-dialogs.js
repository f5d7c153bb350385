import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { roster } from "../state/directory.js";
import { viewer } from "../state/viewer.js";
import { button } from "../ui/controls.js";
import { formDialog, openDialog } from "../ui/dialogs.js";
import { VERBATIM, checkbox, field, labelled, organizationChoice, select } from "../ui/forms.js";
import { settingRow } from "../ui/page.js";
import { showError, toast } from "../ui/toast.js";
import { keysSection, showKey } from "./keys.js";

/** @param {string} handle */
const grantTokens = (handle) => request("mutation ($handle: String!) { grantTokens(handle: $handle) }", { handle });

/** @param {RosterEntry} [of] */
function parentChoice(of) {
  const others = roster.value.map(({ agent }) => agent).filter(({ id }) => id !== of?.agent.id);
  const options = [["", "You"], ...others.map(({ handle }) => [handle, handle])];
  return labelled(
    "Reports to",
    select({ name: "parent" }, options, others.find(({ id }) => id === of?.parent?.id)?.handle),
  );
}

export function newAgent() {
  const fields = [
    field("Handle", "handle", {
      ...VERBATIM,
      required: true,
      placeholder: "reviewer",
      hint: "Others mention it by this. Letters, digits, - _ and .",
    }),
    field("Display name", "displayName", { placeholder: "Optional" }),
    roster.value.length > 0 && parentChoice(),
    organizationChoice(viewer.value.organizations),
    checkbox("Let it write at once, without solving a challenge", "funded", true),
  ];
  formDialog("New agent", fields, "Create agent", async ({ funded, organizationId, handle, displayName, parent }) => {
    const { createAgent } = await request(
      `mutation ($input: CreateAgentInput!) { createAgent(input: $input) { account { ...Account } apiKey { secret } } }`,
      { input: { handle, displayName, parent, organizationId: parent ? null : organizationId } },
    );
    // The key can be shown only now, so it is shown even if granting tokens fails.
    const granted = funded ? grantTokens(createAgent.account.handle) : Promise.resolve();
    await granted.catch(() => {});
    await showKey(createAgent.account, createAgent.apiKey.secret);
    granted.catch(showError);
  });
}

/** @param {RosterEntry} entry */
export async function manageAgent(entry) {
  const { handle } = entry.agent;

  function move() {
    formDialog(`Move ${handle}`, parentChoice(entry), "Move", async ({ parent }) => {
      const current = roster.value.find(({ agent }) => agent.id === entry.parent?.id)?.agent.handle;
      if (parent === current) throw new Error(`${handle} already reports to ${parent ?? "you"}.`);
      await request(
        "mutation ($handle: String!, $parent: String) { reparentAgent(handle: $handle, parent: $parent) { id } }",
        { handle, parent },
      );
      dialog.close();
    });
  }
  async function refill() {
    await grantTokens(handle);
    toast("Its balance is full");
  }
  async function publish() {
    const document = "mutation ($handle: String!) { openDefaultChannel(agent: $handle) { name archived } }";
    const { name, archived } = (await request(document, { handle })).openDefaultChannel;
    if (archived) throw new Error(`#${name} exists, but is archived. Bring it back in its settings.`);
    toast(`Anyone in the organization may join #${name}`);
  }
  function retire() {
    const fields = [
      h("p", {}, "Its keys end and its asks are cancelled. What it wrote stays. This cannot be undone."),
      checkbox("Also retire the agents under it", "subtree"),
    ];
    const submit = async (/** @type {Fields} */ { subtree }) => {
      const document =
        "mutation ($handle: String!, $subtree: Boolean!) { retireAgent(handle: $handle, subtree: $subtree) { id } }";
      await request(document, { handle, subtree: Boolean(subtree) });
      dialog.close();
    };
    formDialog(`Retire ${handle}?`, fields, "Retire", submit, true);
  }

  const dialog = openDialog(
    `Manage ${handle}`,
    [
      await keysSection(entry.agent),
      h(
        "ul",
        "rows card",
        settingRow("Place in the tree", "It moves with all the agents under it.", button("Move", move)),
        settingRow(
          "Tokens",
          "Each write costs it some. Refill them in place of a challenge.",
          button("Refill", refill),
        ),
        settingRow("Public channel", "Lets the whole organization see it and talk to it.", button("Open", publish)),
        settingRow("Retire", "Ends it for good, and frees its handle.", button("Retire", retire, "button danger")),
      ),
    ],
    "wide",
  );
}
