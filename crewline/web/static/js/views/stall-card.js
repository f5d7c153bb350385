// An agent's stall notices, with the items that it has set aside.

/** @import { StalledAgent } from "../state/needs.js" */
import { request } from "../api/client.js";
import { messageBody, messageHeader } from "../conversation/message.js";
import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { acknowledge, inbox } from "../state/attention.js";
import { homeOf } from "../state/directory.js";
import { button, pill } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { avatar, nameplate } from "../ui/people.js";

/** @param {StalledAgent} stall */
export function stallCard({ agent, items: notices, setAside: items }) {
  const home = homeOf(agent);
  /** @param {boolean} retry */
  async function settle(retry) {
    const document = "mutation ($ids: [ID!]!, $retry: Boolean!) { settleSetAside(ids: $ids, retry: $retry) }";
    await request(document, { ids: items.map(({ id }) => id), retry });
    await inbox.load();
  }
  return h(
    "article",
    { class: "card", "aria-label": `${agent.handle} has stalled` },
    h(
      "div",
      "origin",
      avatar(agent),
      h("div", "grow byline", nameplate(agent)),
      pill([icon("alert"), "Stalled"], "blocked"),
    ),
    notices.map(({ notice }) => h("p", "plain", notice)),
    items.map(({ message, problem }) => [
      message && [messageHeader(message), messageBody(message, { foldsText: true })],
      !notices.some(({ notice }) => notice?.includes(problem)) && h("p", "plain muted", `Set aside. ${problem}`),
    ]),
    h(
      "div",
      "buttons",
      items.length > 0 && button("Try again", () => settle(true), "button primary"),
      home && h("a", { class: "button", href: href(`channel/${home.id}`) }, "Message it"),
      items.length > 0 ? button("Discard", () => settle(false)) : button("Dismiss", () => acknowledge(notices)),
    ),
  );
}
