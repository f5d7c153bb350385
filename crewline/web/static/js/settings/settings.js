import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { columnPage } from "../ui/page.js";
import { accountSettings } from "./account.js";
import { integrationSettings } from "./integrations.js";
import { peopleSettings } from "./people.js";

/** @type {{id: string, title: string, content: (signal: AbortSignal) => Promise<Child>}[]} */
const TABS = [
  { id: "account", title: "You", content: accountSettings },
  { id: "people", title: "People", content: peopleSettings },
  { id: "integrations", title: "Integrations", content: integrationSettings },
];

/** @type {View} */
export async function settingsView(page, route, signal) {
  const tab = TABS.find(({ id }) => id === route.id) ?? TABS[0];
  const links = TABS.map(({ id, title }) =>
    h("a", { href: href(`settings/${id}`), "aria-current": id === tab.id && "page" }, title),
  );
  const api = h("a", { class: "button quiet", href: "graphql", target: "_blank" }, "API explorer");
  const tabs = h("nav", { class: "tabs", "aria-label": "Settings" }, links);
  columnPage(page, signal, { title: "Settings", actions: api }, tabs, await tab.content(signal));
}
