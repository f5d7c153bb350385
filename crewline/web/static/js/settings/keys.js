import { request } from "../api/client.js";
import { fill, h } from "../lib/dom.js";
import { baseUrl } from "../lib/route.js";
import { time } from "../lib/time.js";
import { handleOf } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { button, copyable } from "../ui/controls.js";
import { confirmDialog, formDialog, openDialog } from "../ui/dialogs.js";
import { field, labelled, select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { section } from "../ui/page.js";

/** An account's API keys. @param {Account} account */
export async function keysSection(account) {
  const list = h("ul", "rows card");

  async function load() {
    const { apiKeys } = await request("query ($handle: String!) { apiKeys(handle: $handle) { id label createdAt } }", {
      handle: handleOf(account),
    });
    const rows = apiKeys.map(({ id, label, createdAt }) =>
      h(
        "li",
        "row",
        icon("key"),
        h("div", "grow", h("div", "name", label ?? "Unnamed key"), h("div", "muted", "Made ", time(createdAt, "ago"))),
        button("Revoke", () => revoke(id)),
      ),
    );
    fill(
      list,
      rows.length
        ? rows
        : h(
            "li",
            "row muted",
            `No keys. Make one to act as ${isMe(account) ? "yourself" : "this agent"} from a script or the command line.`,
          ),
    );
  }

  /** @param {string} id */
  function revoke(id) {
    confirmDialog("Revoke this key?", "Whatever uses it is cut off at once.", "Revoke", async () => {
      await request("mutation ($id: ID!) { revokeApiKey(id: $id) }", { id });
      await load();
    });
  }

  function create() {
    formDialog("New API key", field("Label", "label", { placeholder: "Laptop" }), "Create key", async ({ label }) => {
      const document =
        "mutation ($handle: String!, $label: String) { createApiKey(handle: $handle, label: $label) { secret } }";
      const handle = handleOf(account);
      await showKey({ ...account, handle }, (await request(document, { handle, label })).createApiKey.secret);
      await load();
    });
  }

  await load();
  return section("API keys", button([icon("plus"), "New key"], create), list);
}

/** Shows a secret, and for an agent how to connect with it. @param {Account} account @param {string} key */
export async function showKey({ handle, kind }, key) {
  // Fetched first, so that it does not push the buttons down. The key is shown even if that fails.
  const setup = kind === "AGENT" && (await setupSnippets({ url: baseUrl, key, handle }).catch(() => null));
  const done = button("Done", () => dialog.close(), "button primary");
  const dialog = openDialog(
    kind === "AGENT" ? `Connect ${handle}` : "Your new key",
    [
      h("p", "notice warning", icon("key"), "Copy the key now. It is never shown again."),
      copyable("the key", key),
      setup,
      h("div", "buttons", done),
    ],
    "wide",
  );
}

/** @param {Fields} values */
async function setupSnippets(values) {
  /** @type {{title: string, template: string}[]} */
  const snippets = await (await fetch("static/agent-setup.json", { signal: AbortSignal.timeout(5_000) })).json();
  const tool = select(
    {},
    snippets.map(({ title }) => [title, title]),
  );
  const shown = h("div");
  const draw = () =>
    fill(
      shown,
      copyable(
        "the set-up",
        snippets[tool.selectedIndex].template.replace(/\{(url|key|handle)\}/g, (_, name) => values[name]),
      ),
    );
  tool.onchange = draw;
  draw();
  return h("div", "form", labelled("Set-up for", tool), shown);
}
