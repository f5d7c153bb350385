import { watch } from "../lib/cell.js";
import { h, redraw } from "../lib/dom.js";
import { replaceRoute } from "../lib/route.js";
import { debounced } from "../lib/time.js";
import { depthFirst, indented } from "../lib/tree.js";
import { bareHandle, enumLabel } from "../lib/words.js";
import { newAgent } from "../settings/agent-dialogs.js";
import { blockers } from "../state/attention.js";
import { liveBoards } from "../state/boards.js";
import { channels, homeOf, roster, statusOf } from "../state/directory.js";
import { button, emptyState } from "../ui/controls.js";
import { searchField, select, valuesOf } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { columnPage, sectionHead } from "../ui/page.js";
import { rowList } from "../ui/row-list.js";
import { errorMessage } from "../ui/toast.js";
import { agentCard } from "./agent-card.js";
import { blockerRows } from "./blocker-card.js";

const STATUSES = ["WORKING", "WAITING", "IDLE", "HALTED", "OFFLINE", "PAUSED"];
/** More would push the agents themselves screens down. */
const BLOCKERS_AT_FIRST = 4;

/** @type {View} */
export async function fleetView(page, { query }, signal) {
  const scroller = h("div", "scroller");
  const list = rowList(scroller, draw, signal);
  const filters = filterBar(query);
  const agentFilter = searchField("agent", "Filter by agent", query);
  const topFilter = h("div", "filters above-list", agentFilter);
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
  const noteFilters = () => replaceRoute("fleet", { agent: agentFilter.value, ...valuesOf(filters) });
  filters.oninput = debounced(() => {
    noteFilters();
    applyFilter();
  }, signal);
  agentFilter.oninput = () => {
    noteFilters();
    list.drawAfresh();
  };

  /** By a part of its handle or name. @param {Account} agent */
  const isWanted = ({ handle, displayName }) =>
    `${handle}\n${displayName}`.toLowerCase().includes(bareHandle(agentFilter.value).toLowerCase());

  await applyFilter();

  const empty = h("div");
  const agentsHead = h("div", "section", sectionHead("Agents"), filters, problem);
  function draw() {
    const filtered = Object.keys(filter).length > 0;
    const byAgent = new Map(boards.value.map((view) => [view.board.agent.id, view]));
    const shown = roster.value.filter(({ agent }) => isWanted(agent) && (!filtered || byAgent.has(agent.id)));
    const rows = depthFirst(shown, ({ agent }) => agent.id).map(({ item, depth }) => {
      const { id, displayName } = item.agent;
      const [view, home] = [byAgent.get(id), homeOf(item.agent)?.id];
      const card = () => indented(h("div", depth ? "branch" : "", agentCard(item, view, home)), depth);
      return {
        id,
        data: [item, statusOf(item), depth, view, home],
        draw: card,
        ending: `${displayName} is no longer in this list.`,
      };
    });
    const tally = {
      id: "tally",
      data: roster.value.map(statusOf),
      draw: () => h("div", "tally", STATUSES.map(tallyOf)),
    };
    const waits = blockerRows(
      blockers.value.filter(({ agent }) => isWanted(agent)),
      blockedTasks(boards.value, isWanted),
    );
    topFilter.hidden = roster.value.length === 0;
    list.show([
      ...(roster.value.length ? [tally] : []),
      ...list.section("Blocked", waits, BLOCKERS_AT_FIRST),
      ...(roster.value.length ? [{ id: "agents", draw: () => agentsHead }, ...rows] : []),
    ]);
    empty.hidden = rows.length > 0;
    redraw(empty, roster.value.length > 0, () =>
      roster.value.length
        ? emptyState("search", "No agent matches", "Clear a filter to see more agents.")
        : emptyState(
            "fleet",
            "No agents yet",
            "Create one, and its presence and its board appear here.",
            button("Create an agent", newAgent, "button primary"),
          ),
    );
  }
  const actions = [list.tidyButton, button([icon("plus"), "New agent"], newAgent)];
  columnPage(page, signal, { title: "Fleet", actions, wide: true, scroller }, topFilter, list.element, empty);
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
  return h(
    "form",
    { class: "filters", onsubmit: (/** @type {Event} */ event) => event.preventDefault() },
    searchField("text", "Filter tasks", query),
    searchField("ref", "Filter by ref", query),
    among("state", "Any state", ["ACTIVE", "BLOCKED", "WAITING", "PARKED", "DONE"]),
    among("waiting", "Any wait", ["OPERATOR", "AGENT", "EXTERNAL"]),
    among("halt", "Any halt", ["BLOCKED", "AWAITING_USER", "DONE"]),
  );
}

/** @param {BoardView[]} boards @param {(agent: Account) => boolean} isWanted */
const blockedTasks = (boards, isWanted) =>
  roster.value.flatMap(({ agent }) => {
    const tasks = isWanted(agent) ? (boards.find(({ board }) => board.agent.id === agent.id)?.board.tasks ?? []) : [];
    return tasks.filter(({ state }) => state === "BLOCKED").map((task) => ({ agent, task }));
  });
