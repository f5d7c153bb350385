/** @import { IconName } from "../ui/icons.js" */
import { watch } from "../lib/cell.js";
import { classes, fill, h, sync } from "../lib/dom.js";
import { currentRoute, href } from "../lib/route.js";
import { recall, remember } from "../lib/storage.js";
import { depthFirst, indented } from "../lib/tree.js";
import { newAgent } from "../settings/agent-dialogs.js";
import { newChannel, newDirect, newGroup } from "../settings/channel-dialogs.js";
import { asks, inbox, needCount } from "../state/attention.js";
import { channels, counts, groups, roster, statusOf, titleOf } from "../state/directory.js";
import { me, myKey } from "../state/viewer.js";
import { channelMark } from "../ui/channel-mark.js";
import { badge, button, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { openChannel } from "../ui/page.js";
import { avatar } from "../ui/people.js";
import { openSwitcher } from "./switcher.js";

/** @type {[path: string, label: string, icon: IconName][]} */
const PAGES = [
  ["", "Needs me", "inbox"],
  ["fleet", "Fleet", "fleet"],
  ["search", "Search", "search"],
];
const ARCHIVE = "archive";

/**
 * @typedef {{id: string, depth: number, channel?: Channel, status?: string, folder?: string,
 *   open?: boolean, unread?: number, current?: boolean}} Row
 */

export function sidebar() {
  const pages = h("ul");
  const lists = { channels: h("ul"), agents: h("ul"), direct: h("ul"), archived: h("ul") };
  /** Folders that the user has turned from how they start: groups open, the archive shut. */
  const turned = new Set(recall(myKey("folders")) ?? []);

  /** @param {Row} row */
  function drawRow({ id, depth, channel, status, folder, open, unread = 0, current }) {
    function turn() {
      if (!turned.delete(id)) turned.add(id);
      remember(myKey("folders"), [...turned]);
      draw();
    }
    const style = classes("nav-item", unread > 0 && "unread", channel?.joined === false && "unjoined");
    const entry = channel
      ? h(
          "a",
          { class: style, href: href(`channel/${id}`), "aria-current": current && "page" },
          channelMark(channel, status),
          h("span", "clip", titleOf(channel)),
          badge(unread),
        )
      : button([icon("chevron"), h("span", "clip", folder), badge(unread)], turn, style, {
          "aria-expanded": String(open),
        });
    return indented(h("li", {}, entry), depth);
  }

  function draw() {
    const { name } = currentRoute();
    const items = PAGES.map(([id, label, mark]) => ({
      id,
      label,
      mark,
      current: id === name,
      count: id ? 0 : needCount(),
    }));
    sync(pages, items, ({ id, label, mark, current, count }) => {
      const link = { class: "nav-item", href: href(id), "aria-current": current && "page" };
      return h("li", {}, h("a", link, icon(mark), h("span", "clip", label), badge(count, "urgent")));
    });
    const rows = arrange(turned);
    for (const key of /** @type {(keyof typeof lists)[]} */ (Object.keys(lists))) sync(lists[key], rows[key], drawRow);
  }
  watch([channels, groups, counts, roster, asks, inbox, openChannel], draw);
  addEventListener("hashchange", draw);

  /** @param {string} title @param {Child[]} actions */
  const heading = (title, ...actions) => h("div", "nav-head", h("span", "grow", title), actions);
  const element = h("nav", { class: "sidebar", "aria-label": "Crewline", tabindex: -1 });
  fill(
    element,
    h(
      "div",
      "brand",
      h("img", { src: "static/icon.svg", alt: "", width: 24, height: 24 }),
      h("span", "grow", "Crewline"),
      button(/Mac|iP/.test(navigator.platform) ? "⌘ K" : "Ctrl K", openSwitcher, "key-hint", {
        title: "Jump to a channel",
      }),
    ),
    h(
      "div",
      "nav-lists",
      pages,
      heading("Channels", iconButton("folder", "New group", newGroup), iconButton("plus", "New channel", newChannel)),
      lists.channels,
      heading("Agents", iconButton("plus", "New agent", newAgent)),
      lists.agents,
      heading("Direct messages", iconButton("plus", "New direct message", newDirect)),
      lists.direct,
      lists.archived,
    ),
    h(
      "a",
      { class: "nav-me", href: href("settings") },
      avatar(me()),
      h("span", "clip", me().displayName),
      icon("settings"),
      h("span", "unseen", "Settings"),
    ),
  );
  return element;
}

/** Gives each channel its one place. @param {Set<string>} turned */
function arrange(turned) {
  const unplaced = new Set(channels.value);
  /** @param {number} depth @param {(channel: Channel) => unknown} belongs @param {string} [status] @returns {Row[]} */
  const take = (depth, belongs, status) =>
    [...unplaced].filter(belongs).map((channel) => {
      unplaced.delete(channel);
      const { id } = channel;
      return { id, depth, channel, status, unread: counts.value[id]?.unreadCount, current: id === openChannel.value };
    });
  /** @param {string} id @param {string} folder @param {number} depth @param {boolean} open @param {Row[]} inside @returns {Row[]} */
  const fold = (id, folder, depth, open, inside) =>
    open
      ? [{ id, folder, depth, open }, ...inside]
      : [{ id, folder, depth, open, unread: inside.reduce((sum, row) => sum + (row.unread ?? 0), 0) }];
  /** @param {Group} group @param {number} depth @returns {Row[]} */
  const groupRows = ({ id, name }, depth) =>
    fold(id, name, depth, !turned.has(id), [
      ...take(depth + 1, ({ group }) => group?.id === id),
      ...groups.value.filter(({ parent }) => parent?.id === id).flatMap((child) => groupRows(child, depth + 1)),
    ]);

  const archived = take(1, (channel) => channel.archived);
  const direct = take(0, ({ kind }) => kind === "DIRECT");
  const agents = depthFirst(roster.value, ({ agent }) => agent.id).flatMap(({ item, depth }) => [
    ...take(depth, ({ kind, anchor }) => kind === "HOME" && anchor?.id === item.agent.id, statusOf(item)),
    ...take(depth + 1, ({ anchor }) => anchor?.id === item.agent.id),
  ]);
  const grouped = groups.value.filter(({ parent }) => !parent).flatMap((group) => groupRows(group, 0));
  return {
    agents: [...agents, ...take(0, ({ anchor }) => anchor)],
    channels: [...take(0, () => true), ...grouped],
    direct,
    archived: archived.length ? fold(ARCHIVE, "Archived", 0, turned.has(ARCHIVE), archived) : [],
  };
}
