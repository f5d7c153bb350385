import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { columnPage } from "../ui/page.js";
import { steadyList } from "../ui/steady-list.js";
import { accountSettings } from "./account.js";
import { groupSettings } from "./groups.js";
import { integrationSettings } from "./integrations.js";
import { peopleSettings } from "./people.js";

/** @type {{id: string, title: string, content: (signal: AbortSignal) => Promise<HTMLElement[]>}[]} */
const TABS = [
  { id: "account", title: "You", content: accountSettings },
  { id: "people", title: "People", content: peopleSettings },
  { id: "groups", title: "Groups", content: groupSettings },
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
  const sections = await tab.content(signal);
  const scroller = h("div", "scroller");
  const list = steadyList(scroller, { draw: ({ id }) => sections[Number(id)] }, signal);
  columnPage(page, signal, { title: "Settings", actions: [list.tidyButton, api], scroller }, tabs, list.element);
  list.show(sections.map((_, index) => ({ id: String(index) })));
  // Her own changes are made in dialogs.
  document.addEventListener("close", list.tidy, { capture: true, signal });
}
