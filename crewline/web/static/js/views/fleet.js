import { MORE, requestAll } from "../api/client.js";
import { Resource } from "../api/resource.js";
import { watch } from "../lib/cell.js";
import { fill, h, redraw, sync } from "../lib/dom.js";
import { href, note } from "../lib/route.js";
import { debounced, time } from "../lib/time.js";
import { depthFirst, indented } from "../lib/tree.js";
import { namesOf, spoken } from "../lib/words.js";
import { newAgent } from "../settings/agent-dialogs.js";
import { blockers } from "../state/attention.js";
import { channels, homeOf, roster, statusOf } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { button, emptyState, pill } from "../ui/controls.js";
import { VERBATIM, select, valuesOf } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { columnPage, section } from "../ui/page.js";
import { avatar } from "../ui/people.js";
import { reasonOf } from "../ui/toast.js";
import { agentCard } from "./agent-card.js";

const BOARDS = `query ($filter: BoardFilter, $after: String) { page: agentBoards(filter: $filter, first: 100, after: $after) {
  ${MORE} nodes {
    matchingTaskKeys stale derivedRefs { ref taskKeys url title state checks }
    board { agent { id } focusTaskKey halt { kind reason ref } tasks { key title state note waiting { on agent what } } }
  } } }`;
const STATUSES = ["WORKING", "WAITING", "IDLE", "OFFLINE", "PAUSED"];

/** @type {View} */
export async function fleetView(page, { query }, signal) {
  const filters = filterBar(query);
  const problem = h("p", { class: "problem", role: "alert" });
  /** The last filter that the server accepted. @type {Fields} */
  let filter = {};
  const boards = new Resource(
    /** @type {BoardView[]} */ ([]),
    () => requestAll(BOARDS, { filter }),
    ["AgentBoardChanged", "AgentPresenceChanged", "AccountChanged"],
    signal,
  );
  // A board goes stale without any event.
  const timer = setInterval(() => boards.invalidate(), 60_000);
  signal.addEventListener("abort", () => clearInterval(timer));

  async function applyFilter() {
    const [before, wanted] = [filter, valuesOf(filters)];
    filter = wanted;
    try {
      await boards.load();
      problem.textContent = "";
    } catch (error) {
      if (filter === wanted) filter = before;
      problem.textContent = reasonOf(error);
    }
  }
  filters.oninput = debounced(() => {
    note("fleet", valuesOf(filters));
    applyFilter();
  }, signal);
  await applyFilter();

  const [tally, waits, tree, empty] = [h("div", "tally"), h("ul", "rows card"), h("div", "agents"), h("div")];
  const blocked = section("Blocked", null, waits);
  const agents = section("Agents", null, filters, problem, tree);
  function draw() {
    const filtered = Object.keys(filter).length > 0;
    const byAgent = new Map(boards.value.map((view) => [view.board.agent.id, view]));
    const shown = roster.value.filter(({ agent }) => !filtered || byAgent.has(agent.id));
    const rows = depthFirst(shown, ({ agent }) => agent.id).map(({ item, depth }) => {
      const { id } = item.agent;
      return { id, entry: item, depth, view: byAgent.get(id), home: homeOf(item.agent)?.id };
    });
    sync(tree, rows, ({ entry, depth, view, home }) =>
      indented(h("div", depth ? "branch" : "", agentCard(entry, view, home)), depth),
    );
    sync(
      waits,
      blockers.value.map((blocker, index) => ({ id: String(index), ...blocker })),
      blockerRow,
    );
    fill(tally, STATUSES.map(tallyOf));
    blocked.hidden = !blockers.value.length;
    agents.hidden = tally.hidden = !roster.value.length;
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
  watch([boards, roster, blockers, channels], draw, signal);
  const actions = button([icon("plus"), "New agent"], newAgent);
  columnPage(page, signal, { title: "Fleet", actions, wide: true }, tally, blocked, agents, empty);
}

/** @param {string} status */
function tallyOf(status) {
  const count = roster.value.filter((entry) => statusOf(entry) === status).length;
  return h(
    "div",
    "card",
    h("strong", {}, String(count)),
    h("span", "muted", h("span", `presence ${status.toLowerCase()}`), spoken(status)),
  );
}

/** @param {URLSearchParams} query */
function filterBar(query) {
  /** @param {string} name @param {string} label @param {string[]} values */
  const among = (name, label, values) =>
    select(
      { name, "aria-label": label },
      [["", label], ...values.map((value) => [value, spoken(value)])],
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

/** @param {Blocker} blocker */
function blockerRow({ agent, on, what, ref, since, ask, inCycle, reason }) {
  const onMe = on.some(isMe);
  const whom = on.length === 1 && onMe ? "you" : namesOf(on) || "something outside";
  return h(
    "li",
    "row",
    avatar(agent),
    h(
      "div",
      "grow",
      h(
        "div",
        "byline",
        h("bdi", "name", agent.displayName),
        h("span", "muted", { ASK: "asked", HALT: "halted for", WAITING: "waits on" }[reason]),
        h("bdi", "name", whom),
        inCycle && pill("Deadlock", "blocked"),
        time(since, "ago"),
      ),
      h("div", "muted", what, " ", ref && pill(ref)),
    ),
    ask && h("a", { class: "button", href: href(`ask/${ask.id}`) }, onMe ? "Answer" : "Open"),
  );
}
