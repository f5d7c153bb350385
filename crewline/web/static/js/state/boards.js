// The boards that match a filter. Only those that change are read again, or all when work or leases do.

import { allPages, request } from "../api/client.js";
import { onEvent } from "../api/live.js";
import { Resource, throttled } from "../api/resource.js";

const BOARDS = `query ($filter: BoardFilter, $after: String) {
  agentBoards(filter: $filter, first: 100, after: $after) { pageInfo { ...NextPage } nodes { ...BoardView } } }`;
const LONGEST_PAUSE = 1_000;
const WORK_PAUSE = 4_000;
const MOST_HANDLES = 100;

/** @param {Schema.BoardFilter} filter */
const readBoards = (filter) => allPages(async (after) => (await request(BOARDS, { filter, after })).agentBoards);

/** @param {() => Schema.BoardFilter} currentFilter @param {AbortSignal} signal */
export function liveBoards(currentFilter, signal) {
  const boards = new Resource(
    /** @type {BoardView[]} */ ([]),
    () => readBoards(currentFilter()),
    ["WorkItemChanged", "LeasesChanged"],
    signal,
    WORK_PAUSE,
  );
  /** Handles by agent id. @type {Map<string, string>} */
  const changed = new Map();
  /** By agent id. @type {Map<string, string>} */
  const presences = new Map();

  async function readChanged() {
    const [filter, agents] = [currentFilter(), new Map(changed)];
    changed.clear();
    if (!agents.size) return;
    if (agents.size > MOST_HANDLES) return void boards.invalidate();
    try {
      const fresh = await readBoards({ ...filter, handles: [...agents.values()] });
      if (JSON.stringify(filter) !== JSON.stringify(currentFilter())) return;
      boards.update((views) => [...views.filter(({ board }) => !agents.has(board.agent.id)), ...fresh]);
    } catch {
      // That read is repeated until it works.
      boards.invalidate();
    }
  }
  const readSoon = throttled(readChanged, LONGEST_PAUSE, signal);
  /** @param {{id: string, handle: string}} agent */
  function noteChange({ id, handle }) {
    changed.set(id, handle);
    readSoon();
  }

  onEvent(["AgentBoardChanged"], ({ board }) => noteChange(board.agent), signal);
  onEvent(["AccountChanged"], ({ account }) => account.kind === "AGENT" && noteChange(account), signal);
  onEvent(
    ["AgentPresenceChanged"],
    ({ entry: { agent, presence } }) => {
      // Whether a board is stale depends on presence, and not on the activity that changes far more often.
      if (presences.get(agent.id) !== presence) noteChange(agent);
      presences.set(agent.id, presence);
    },
    signal,
  );
  // A board also goes stale without any event.
  const timer = setInterval(boards.invalidate, 60_000);
  signal.addEventListener("abort", () => clearInterval(timer));
  return boards;
}
