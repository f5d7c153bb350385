import { watch } from "../lib/cell.js";
import { h, redraw } from "../lib/dom.js";
import { href, replaceRoute } from "../lib/route.js";
import { debounced, time } from "../lib/time.js";
import { depthFirst, indented } from "../lib/tree.js";
import { namesOf, enumLabel } from "../lib/words.js";
import { newAgent } from "../settings/agent-dialogs.js";
import { blockers } from "../state/attention.js";
import { liveBoards } from "../state/boards.js";
import { channelById, channels, homeOf, channelLabel, roster, statusOf } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { button, emptyState, pill } from "../ui/controls.js";
import { VERBATIM, select, valuesOf } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { columnPage, goneCard, sectionHead } from "../ui/page.js";
import { avatar } from "../ui/people.js";
import { steadyList } from "../ui/steady-list.js";
import { errorMessage } from "../ui/toast.js";
import { agentCard } from "./agent-card.js";

const STATUSES = ["WORKING", "WAITING", "IDLE", "OFFLINE", "PAUSED"];

/** @typedef {{id: string, heading?: boolean, data?: unknown, draw: () => HTMLElement, ending?: string}} Row */

/** @type {View} */
export async function fleetView(page, { query }, signal) {
  const scroller = h("div", "scroller");
  const list = steadyList(
    scroller,
    {
      draw: (/** @type {Row} */ row) => row.draw(),
      whenGone: (row) => (row.ending ? { id: row.id, draw: goneCard.bind(null, row.ending) } : row),
      onlyNearMouse: true,
    },
    signal,
  );
  const filters = filterBar(query);
  const problem = h("p", { class: "problem", role: "alert" });
  /** The last filter that the server accepted. @type {Fields} */
  let filter = {};
  const boards = liveBoards(() => boardFilter(filter), signal);

  async function applyFilter() {
    const [before, wanted] = [filter, valuesOf(filters)];
    filter = wanted;
    try {
      await boards.load();
      problem.textContent = "";
    } catch (error) {
      if (filter === wanted) filter = before;
      problem.textContent = errorMessage(error);
    }
    list.tidy();
  }
  filters.oninput = debounced(() => {
    replaceRoute("fleet", valuesOf(filters));
    applyFilter();
  }, signal);
  await applyFilter();

  const empty = h("div");
  const agentsHead = h("div", "section", sectionHead("Agents"), filters, problem);
  function draw() {
    const filtered = Object.keys(filter).length > 0;
    const byAgent = new Map(boards.value.map((view) => [view.board.agent.id, view]));
    const shown = roster.value.filter(({ agent }) => !filtered || byAgent.has(agent.id));
    const rows = depthFirst(shown, ({ agent }) => agent.id).map(({ item, depth }) => {
      const { id, displayName } = item.agent;
      const [view, home] = [byAgent.get(id), homeOf(item.agent)?.id];
      const card = () => indented(h("div", depth ? "branch" : "", agentCard(item, view, home)), depth);
      return { id, data: [item, depth, view, home], draw: card, ending: `${displayName} is no longer in this list.` };
    });
    const tally = {
      id: "tally",
      data: roster.value.map(statusOf),
      draw: () => h("div", "tally", STATUSES.map(tallyOf)),
    };
    const waits = blockerRows();
    list.show([
      ...(roster.value.length ? [tally] : []),
      ...(waits.length ? [{ id: "blocked", heading: true, draw: () => sectionHead("Blocked") }, ...waits] : []),
      ...(roster.value.length ? [{ id: "agents", draw: () => agentsHead }, ...rows] : []),
    ]);
    empty.hidden = rows.length > 0;
    redraw(empty, roster.value.length > 0, () =>
      roster.value.length
        ? emptyState("search", "No board matches", "Clear a filter to see more agents.")
        : emptyState(
            "fleet",
            "No agents yet",
            "Create one, and its presence and its board appear here.",
            button("Create an agent", newAgent, "button primary"),
          ),
    );
  }
  const actions = [list.tidyButton, button([icon("plus"), "New agent"], newAgent)];
  columnPage(page, signal, { title: "Fleet", actions, wide: true, scroller }, list.element, empty);
  watch([boards, roster, blockers, channels], draw, signal);
}

/** @param {Fields} values Those of the filter bar. @returns {Schema.BoardFilter} */
const boardFilter = ({ text, ref, state, waiting, halt }) => ({
  text,
  ref,
  state: /** @type {Schema.TaskState} */ (state),
  waiting: /** @type {Schema.WaitingOn} */ (waiting),
  halt: /** @type {Schema.HaltKind} */ (halt),
});

/** @param {string} status */
function tallyOf(status) {
  const count = roster.value.filter((entry) => statusOf(entry) === status).length;
  return h(
    "div",
    "card",
    h("strong", {}, String(count)),
    h("span", "muted", h("span", `presence ${status.toLowerCase()}`), enumLabel(status)),
  );
}

/** @param {URLSearchParams} query */
function filterBar(query) {
  /** @param {string} name @param {string} label @param {string[]} values */
  const among = (name, label, values) =>
    select(
      { name, "aria-label": label },
      [["", label], ...values.map((value) => [value, enumLabel(value)])],
      query.get(name),
    );
  /** @param {string} name @param {string} label */
  const typed = (name, label) =>
    h("input", { ...VERBATIM, type: "search", name, "aria-label": label, placeholder: label, value: query.get(name) });
  return h(
    "form",
    { class: "filters", onsubmit: (/** @type {Event} */ event) => event.preventDefault() },
    typed("text", "Filter tasks"),
    typed("ref", "Filter by ref"),
    among("state", "Any state", ["ACTIVE", "BLOCKED", "WAITING", "PARKED", "DONE"]),
    among("waiting", "Any wait", ["OPERATOR", "AGENT", "EXTERNAL"]),
    among("halt", "Any halt", ["BLOCKED", "AWAITING_USER", "DONE"]),
  );
}

/** @returns {Row[]} */
function blockerRows() {
  const ids = new Set();
  return blockers.value.map((blocker) => {
    const { agent, reason, ask, taskKey } = blocker;
    let id = `${reason}-${agent.id}-${ask?.id ?? taskKey}`;
    // One task may wait on several things.
    while (ids.has(id)) id += "+";
    ids.add(id);
    const ending = `${agent.displayName} no longer waits on this.`;
    return { id, data: [blocker, waitsOn(blocker)], draw: () => blockerCard(blocker), ending };
  });
}

/** @param {Account[]} accounts */
const namesOrYou = (accounts) => accounts.map((one) => (isMe(one) ? "you" : one.displayName)).join(" or ");

/** For an ask that names nobody who can answer, `on` is only its author's owner. @param {Blocker} blocker */
function waitsOn({ on, ask }) {
  if (!ask) return namesOrYou(on) || "something outside";
  const able = ask.to.filter((named) => on.some(({ id }) => id === named.id));
  if (ask.to.length) return namesOrYou(able) || `${namesOf(ask.to)}, who can no longer answer`;
  const members = channelById(ask.channelId)?.members;
  const alone =
    members?.totalCount === members?.nodes.length &&
    members?.nodes.every(({ account }) => account.kind === "AGENT" || isMe(account));
  return alone ? "you" : `you or anyone in ${channelLabel(ask.channelId)}`;
}

/** @param {Blocker} blocker */
function blockerCard(blocker) {
  const { agent, what, ref, since, ask, inCycle, reason } = blocker;
  return h(
    "div",
    "row card blocker",
    avatar(agent),
    h(
      "div",
      "grow",
      h(
        "div",
        "byline",
        h("bdi", "name", agent.displayName),
        h("span", "muted", { ASK: "asked", HALT: "halted for", WAITING: "waits on" }[reason]),
        h("bdi", "name", waitsOn(blocker)),
        inCycle && pill("Deadlock", "blocked"),
        time(since, "ago"),
      ),
      h("div", "muted", what, " ", ref && pill(ref)),
    ),
    ask && h("a", { class: "button", href: href(`ask/${ask.id}`) }, ask.mayAnswer ? "Answer" : "Open"),
  );
}
