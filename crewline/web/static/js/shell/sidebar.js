/** @import { IconName } from "../ui/icons.js" */
import { watch } from "../lib/cell.js";
import { classes, fill, h } from "../lib/dom.js";
import { currentRoute, href } from "../lib/route.js";
import { recall, remember } from "../lib/storage.js";
import { afterPaint } from "../lib/time.js";
import { depthFirst, indented } from "../lib/tree.js";
import { newAgent } from "../settings/agent-dialogs.js";
import { newChannel, newDirect } from "../settings/channel-dialogs.js";
import { newGroup } from "../settings/groups.js";
import { channels, counts, groups, roster, statusOf, titleOf } from "../state/directory.js";
import { NEED_SOURCES, needCount } from "../state/needs.js";
import { me, myKey, viewer } from "../state/viewer.js";
import { channelMark } from "../ui/channel-mark.js";
import { badge, button, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { drawerOpen, openChannel } from "../ui/page.js";
import { avatar } from "../ui/people.js";
import { steadyList } from "../ui/steady-list.js";
import { openSwitcher } from "./switcher.js";

/** @type {[path: string, label: string, icon: IconName][]} */
const PAGES = [
  ["", "Needs me", "inbox"],
  ["fleet", "Fleet", "fleet"],
  ["work", "Work", "work"],
  ["digest", "Since I was away", "clock"],
  ["search", "Search", "search"],
];
/** Where the sidebar is a drawer. */
export const narrowScreen = matchMedia("(max-width: 760px)");
const ARCHIVE = "archive";

/** @type {Record<string, [icon: IconName, label: string, action: () => void][]>} */
const HEADINGS = {
  Channels: [
    ["folder", "New group", newGroup],
    ["plus", "New channel", newChannel],
  ],
  Agents: [["plus", "New agent", newAgent]],
  "Direct messages": [["plus", "New direct message", newDirect]],
};

/**
 * A heading, a page, a channel or a folder. A row with none of those is a placeholder for one that was removed.
 * @typedef {{id: string, depth: number, heading?: string, page?: (typeof PAGES)[number], channel?: Channel,
 *   status?: string, folder?: string, open?: boolean, unread?: number, current?: boolean}} Row
 */

export function sidebar() {
  const scroller = h("div", "nav-lists");
  const list = steadyList(scroller, {
    draw: drawRow,
    whenGone: ({ id, depth }) => ({ id, depth }),
    onlyNearMouse: true,
  });
  scroller.prepend(list.element);
  /** The folders that the user has toggled. By default groups are open and the archive is closed. */
  const toggled = new Set(recall(myKey("folders")) ?? []);

  /** @param {Row} row */
  function drawRow({ id, depth, heading, page, channel, status, folder, open, unread = 0, current }) {
    if (heading) {
      const actions = HEADINGS[heading].map((action) => iconButton(...action));
      return h("div", "nav-head", h("span", "grow", heading), actions);
    }
    if (page) {
      const [path, label, mark] = page;
      const link = { class: "nav-item", href: href(path), "aria-current": current && "page" };
      return h("a", link, icon(mark), h("span", "clip", label), badge(unread, "urgent"));
    }
    if (!channel && !folder) return indented(h("div", "nav-item unjoined", "No longer here"), depth);
    function toggleFolder() {
      if (!toggled.delete(id)) toggled.add(id);
      remember(myKey("folders"), [...toggled]);
      draw();
      list.tidy();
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
      : button([icon("chevron"), h("span", "clip", folder), badge(unread)], toggleFolder, style, {
          "aria-expanded": String(open),
        });
    return indented(entry, depth);
  }

  function draw() {
    const { name } = currentRoute();
    const pages = PAGES.map((page) => ({
      id: `page-${page[0]}`,
      depth: 0,
      page,
      current: page[0] === name,
      unread: page[0] ? 0 : needCount(),
    }));
    const rows = arrange(toggled);
    const heading = (/** @type {string} */ title) => ({ id: title, depth: 0, heading: title });
    list.show([
      ...pages,
      heading("Channels"),
      ...rows.channels,
      // Below 50 agents, a colleague's message would be out of sight.
      heading("Direct messages"),
      ...rows.direct,
      heading("Agents"),
      ...rows.agents,
      ...rows.archived,
    ]);
  }
  const keepDrawn = () => watch([...NEED_SOURCES, groups, roster, openChannel], draw);
  // As a closed drawer it is out of sight, so the page is painted first.
  if (narrowScreen.matches) afterPaint().then(keepDrawn);
  else keepDrawn();
  drawerOpen.listen(list.tidy);
  addEventListener("hashchange", draw);

  const element = h("nav", { class: "sidebar", "aria-label": "Crewline", tabindex: -1 });
  fill(
    element,
    h(
      "div",
      "brand",
      h("img", { src: "static/icon.svg", alt: "", width: 24, height: 24 }),
      h("span", "grow", "Crewline"),
      list.tidyButton,
      button(/Mac|iP/.test(navigator.platform) ? "⌘ K" : "Ctrl K", openSwitcher, "key-hint", {
        title: "Jump to a channel",
      }),
    ),
    scroller,
    ownLink(),
  );
  return element;
}

function ownLink() {
  const link = h("a", { class: "nav-me", href: href("settings") });
  const settings = [icon("settings"), h("span", "unseen", "Settings")];
  watch([viewer], () => fill(link, avatar(me()), h("span", "clip", me().displayName), settings));
  return link;
}

/** Sorts the channels into the sidebar's sections, each into one. @param {Set<string>} toggled */
function arrange(toggled) {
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
    fold(id, name, depth, !toggled.has(id), [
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
    archived: archived.length ? fold(ARCHIVE, "Archived", 0, toggled.has(ARCHIVE), archived) : [],
  };
}
