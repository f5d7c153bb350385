import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { listed } from "../lib/words.js";
import { channelLabel, channels, handleOf, roster } from "../state/directory.js";
import { viewer } from "../state/viewer.js";
import { accountChoice } from "../ui/account-picker.js";
import { button } from "../ui/controls.js";
import { formDialog, openDialog } from "../ui/dialogs.js";
import { VERBATIM, checkbox, field, organizationChoice } from "../ui/forms.js";
import { settingRow } from "../ui/page.js";
import { showError, toast } from "../ui/toast.js";
import { keysSection, showKey } from "./keys.js";
import { renameAccount } from "./renaming.js";

/** @param {string} handle */
const grantTokens = (handle) => request("mutation ($handle: String!) { grantTokens(handle: $handle) }", { handle });

/** @param {RosterEntry} [of] */
function parentChoice(of) {
  const others = roster.value.map(({ agent }) => agent).filter(({ id }) => id !== of?.agent.id);
  return accountChoice("Reports to", "parent", others, { nobody: "You", chosen: of?.parent?.id });
}

export function newAgent() {
  const above = parentChoice();
  const fields = [
    field("Handle", "handle", {
      ...VERBATIM,
      required: true,
      placeholder: "reviewer",
      hint: "Others mention it by this. Letters, digits, - _ and .",
    }),
    field("Display name", "displayName", { placeholder: "Optional" }),
    roster.value.length > 0 && above.element,
    organizationChoice(viewer.value.organizations),
    checkbox("Let it write at once, without solving a challenge", "funded", true),
  ];
  formDialog("New agent", fields, "Create agent", async ({ funded, organizationId, handle, displayName }) => {
    const parent = above.chosen();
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
  const { agent } = entry;
  const handle = () => handleOf(agent);
  const entryNow = () => roster.value.find((one) => one.agent.id === agent.id) ?? entry;

  function move() {
    const above = parentChoice(entryNow());
    formDialog(`Move ${handle()}`, above.element, "Move", async (_, changes) => {
      const parent = above.chosen();
      if (changes.parent === undefined) throw new Error(`${handle()} already reports to ${parent ?? "you"}.`);
      await request(
        "mutation ($handle: String!, $parent: String) { reparentAgent(handle: $handle, parent: $parent) { id } }",
        { handle: handle(), parent },
      );
      dialog.close();
    });
  }
  function rename() {
    dialog.close();
    renameAccount(entryNow().agent);
  }
  async function refill() {
    await grantTokens(handle());
    toast("Its balance is full");
  }
  async function publish() {
    const document = "mutation ($handle: String!) { openDefaultChannel(agent: $handle) { name archived } }";
    const { name, archived } = (await request(document, { handle: handle() })).openDefaultChannel;
    if (archived) throw new Error(`#${name} exists, but is archived. Bring it back in its settings.`);
    toast(`Anyone in the organization may join #${name}`);
  }
  function retire() {
    const trees = channels.value.filter(({ membership, anchor }) => membership === "TREE" && anchor?.id === agent.id);
    const names = listed(trees.map(({ id }) => channelLabel(id)));
    const fields = [
      h("p", {}, "Its keys end and its asks are cancelled. What it wrote stays. This cannot be undone."),
      names && h("p", {}, `The members of ${names} will no longer follow the agent tree. Those who are there stay.`),
      checkbox("Also retire the agents under it", "subtree"),
    ];
    const submit = async (/** @type {Fields} */ { subtree }) => {
      const document =
        "mutation ($handle: String!, $subtree: Boolean!) { retireAgent(handle: $handle, subtree: $subtree) { id } }";
      await request(document, { handle: handle(), subtree: Boolean(subtree) });
      dialog.close();
    };
    formDialog(`Retire ${handle()}?`, fields, "Retire", submit, true);
  }

  const dialog = openDialog(
    `Manage ${agent.handle}`,
    [
      await keysSection(agent),
      h(
        "ul",
        "rows card",
        settingRow("Name", "Its handle and display name.", button("Rename", rename)),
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
