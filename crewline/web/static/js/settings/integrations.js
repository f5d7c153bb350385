// Webhooks and linked repositories.

import { request } from "../api/client.js";
import { Resource } from "../api/resource.js";
import { h } from "../lib/dom.js";
import { countOf, enumLabel } from "../lib/words.js";
import { roster } from "../state/directory.js";
import { organizationsAsAdmin, me } from "../state/viewer.js";
import { accountChoice } from "../ui/account-picker.js";
import { button, copyable, iconButton, pill, toggle } from "../ui/controls.js";
import { confirmDialog, editDialog, formDialog, openDialog } from "../ui/dialogs.js";
import { VERBATIM, checkbox, choice, field, organizationChoice } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { section, settingRow } from "../ui/page.js";
import { steadyRows } from "../ui/steady-rows.js";
import { toast } from "../ui/toast.js";

const LISTS = "query { webhooks { ...Webhook } linkedRepositories { ...LinkedRepository } }";
const DELETE_WEBHOOK = "mutation ($id: ID!) { deleteWebhook(id: $id) }";
const TEST_WEBHOOK = "mutation ($id: ID!) { testWebhook(id: $id) }";
const SET_MENTIONS = "mutation ($id: ID!, $on: Boolean!) { setWebhookMentions(id: $id, mentions: $on) }";
const SET_LABEL = "mutation ($id: ID!, $label: String) { setWebhookLabel(id: $id, label: $label) }";
const UNLINK = "mutation ($id: ID!) { unlinkRepository(id: $id) }";
/** @type {Record<Schema.WebhookFormat, string>} */
const FORMATS = { NTFY: "ntfy", SLACK: "Slack", STANDARD: "Signed JSON" };
const ADDED = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string | null} [value] */
const labelField = (value) =>
  field("Name", "label", { value, placeholder: "Phone", hint: "Optional. Its URL is never shown again." });

/** @param {AbortSignal} signal */
export async function integrationSettings(signal) {
  const empty = { webhooks: /** @type {Webhook[]} */ ([]), linkedRepositories: /** @type {LinkedRepository[]} */ ([]) };
  const lists = new Resource(empty, () => request(LISTS), [], signal);
  // The server sends no events about deliveries, so their status is polled.
  const timer = setInterval(() => document.hidden || lists.invalidate(), 1_500);
  signal.addEventListener("abort", () => clearInterval(timer));

  /** @param {typeof DELETE_WEBHOOK | typeof TEST_WEBHOOK | typeof UNLINK} mutation @param {string} id */
  async function call(mutation, id) {
    await request(mutation, { id });
    await (mutation === TEST_WEBHOOK ? lists.load() : showOwnChange());
  }

  async function showOwnChange() {
    await lists.load();
    webhooks.reset(lists.value.webhooks);
    repositories.reset(lists.value.linkedRepositories);
  }

  /** @param {string} id */
  async function retry(id) {
    const { retryDeliveries } = await request("mutation ($id: ID!) { retryDeliveries(id: $id) }", { id });
    toast(retryDeliveries ? `Trying ${countOf(retryDeliveries, "failure")} again` : "No failure was left to try again");
    await lists.load();
  }

  /** @param {Webhook | LinkedRepository} destination @param {string} name @param {Child} detail @param {Child[]} actions */
  function row({ id, status }, name, detail, ...actions) {
    const failing = status && (status.problem || status.failureCount > 0);
    const failures =
      status?.failureCount && countOf(status.failureCount, status.problem ? "failure" : "earlier failure");
    const trouble = [status?.problem, failures].filter(Boolean).join(" · ");
    const element = settingRow(
      [name, " ", status && pill(enumLabel(status.health), status.problem ? "failed" : status.health)],
      detail,
      failing && button("Retry", () => retry(id)),
      actions,
    );
    // Last, so that news of deliveries moves no button.
    const waiting = status && status.waitingCount > 0 && h("span", "muted", `${status.waitingCount} waiting `);
    element.append(h("p", "news", waiting, h("span", "problem", trouble)));
    element.classList.add("wraps");
    return element;
  }

  /** @param {Webhook} webhook */
  function webhookRow(webhook) {
    const { id, format, mentions, account, origin, label, createdAt } = webhook;
    const remove = () =>
      confirmDialog(`Delete ${label ?? "this webhook"}?`, "What was still to be sent is dropped.", "Delete", () =>
        call(DELETE_WEBHOOK, id),
      );
    const test = button("Test", () => call(TEST_WEBHOOK, id).then(() => toast("A test is on its way")));
    const setMentions = (/** @type {boolean} */ on) => request(SET_MENTIONS, { id, on }).then(showOwnChange);
    const rename = () =>
      editDialog("Name the webhook", labelField(label), (changes) =>
        request(SET_LABEL, { id, ...changes }).then(showOwnChange),
      );
    const isAlert = format !== "STANDARD";
    return row(
      webhook,
      `${label ? `${label}: ` : ""}${FORMATS[format]} for ${account.handle}`,
      [
        // The rest of the URL is secret, so this is what tells those without a name apart.
        label ? origin : `${origin} · added ${ADDED.format(new Date(createdAt))} · number ${id}`,
        isAlert && ` · ${mentions ? "with" : "no"} mentions and direct messages`,
      ],
      isAlert && toggle("Mentions and direct messages", mentions, setMentions),
      test,
      iconButton("edit", "Name the webhook", rename),
      iconButton("trash", "Delete the webhook", remove),
    );
  }

  /** @param {LinkedRepository} link */
  function repositoryRow(link) {
    const { id, repository, baseUrl, mirrorAsks, warnings, status } = link;
    const remove = () =>
      confirmDialog(`Unlink ${repository}?`, "Its token is forgotten. Comments there stay.", "Unlink", () =>
        call(UNLINK, id),
      );
    return row(
      link,
      repository,
      [baseUrl + (mirrorAsks ? " · mirrors asks" : ""), warnings.map((warning) => h("p", "problem", warning))],
      status && iconButton("trash", `Unlink ${repository}`, remove),
    );
  }

  const idOf = (/** @type {{id: string}} */ { id }) => id;
  const webhooks = steadyRows("rows card", idOf, webhookRow, ({ origin }) => settingRow(origin, "Deleted"));
  const repositories = steadyRows("rows card", idOf, repositoryRow, (link) => settingRow(link.repository, "Unlinked"));
  lists.listen(() => {
    webhooks.show(lists.value.webhooks);
    repositories.show(lists.value.linkedRepositories);
  });
  await lists.load();
  return [
    section(
      "Webhooks",
      button([icon("plus"), "New webhook"], () => newWebhook(showOwnChange)),
      h("p", "muted", "Get what needs you through ntfy or Slack, or send an inbox to a URL."),
      webhooks.element,
    ),
    section(
      "Linked repositories",
      organizationsAsAdmin().length > 0 && button([icon("plus"), "Link one"], () => linkRepository(showOwnChange)),
      h(
        "p",
        "muted",
        "Once an admin links a repository, boards show the state and checks of its issues and pull requests.",
      ),
      repositories.element,
    ),
  ];
}

/** @param {() => Promise<void>} reload */
function newWebhook(reload) {
  const whose = accountChoice("Inbox of", "handle", [me(), ...roster.value.map(({ agent }) => agent)]);
  const fields = [
    choice("Send as", "format", Object.entries(FORMATS)),
    field("URL", "url", {
      type: "url",
      required: true,
      placeholder: "https://ntfy.sh/a-secret-topic",
      hint: "Messages' text is sent there. An ntfy token goes in front: https://tk_…@host/topic. For an iPhone, your own ntfy server needs upstream-base-url.",
    }),
    labelField(),
    whose.element,
    checkbox("Send mentions, replies and direct messages to ntfy or Slack too", "mentions"),
  ];
  formDialog("New webhook", fields, "Create webhook", async (values) => {
    if (values.format !== "STANDARD" && values.handle !== me().id)
      throw new Error("ntfy and Slack are for your own inbox. Send an agent's as signed JSON.");
    const { createWebhook } = await request(
      `mutation ($handle: String!, $url: String!, $format: WebhookFormat!, $mentions: Boolean!, $label: String) {
        createWebhook(handle: $handle, url: $url, format: $format, mentions: $mentions, label: $label) { secret } }`,
      {
        handle: whose.chosen() ?? me().handle,
        label: values.label,
        url: values.url,
        format: /** @type {Schema.WebhookFormat} */ (values.format),
        mentions: Boolean(values.mentions),
      },
    );
    if (values.format === "STANDARD") {
      const advice = h("p", {}, "It verifies the webhook's signatures, and is never shown again.");
      openDialog("Signing secret", [advice, copyable("the secret", createWebhook.secret)]);
    }
    await reload();
  });
}

/** @param {() => Promise<void>} reload */
function linkRepository(reload) {
  const fields = [
    choice("Forge", "forge", [
      ["GITHUB", "GitHub"],
      ["GITEA", "Gitea or Forgejo"],
    ]),
    field("Repository", "repository", { ...VERBATIM, required: true, placeholder: "owner/name" }),
    field("Access token", "token", {
      type: "password",
      required: true,
      hint: "It is never shown again. On GitHub, only a classic token with the repo scope can read every check of a private repository.",
    }),
    field("The forge's address", "baseUrl", { type: "url", placeholder: "Not needed for github.com" }),
    organizationChoice(organizationsAsAdmin()),
    checkbox("Publish asks about it as comments there, even from private channels", "mirrorAsks"),
  ];
  formDialog(
    "Link a repository",
    fields,
    "Link",
    async ({ forge, repository, token, baseUrl, organizationId, mirrorAsks }) => {
      /** @type {Schema.LinkRepositoryInput} */
      const input = {
        forge: /** @type {Schema.Forge} */ (forge),
        repository,
        token,
        baseUrl,
        organizationId,
        mirrorAsks: Boolean(mirrorAsks),
      };
      await request("mutation ($input: LinkRepositoryInput!) { linkRepository(input: $input) { id } }", { input });
      await reload();
    },
  );
}
