import { request } from "../api/client.js";
import { classes, h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { time } from "../lib/time.js";
import { enumLabel } from "../lib/words.js";
import { manageAgent } from "../settings/agent-dialogs.js";
import { roster, statusOf } from "../state/directory.js";
import { iconButton, pill, toggle } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { avatar, nameplate } from "../ui/people.js";
import { stopButton } from "../ui/stop-button.js";
import { leasePaths, leasePill, workLine } from "../work/cards.js";

/** Of its work items, and of its leases. */
const MOST_SHOWN = 3;

/** @param {RosterEntry} entry @param {BoardView | undefined} view @param {string | undefined} home Its channel's id. */
export function agentCard(entry, view, home) {
  const { agent, activity, lastSeenAt, presence, approved, approvedItself } = entry;
  const status = statusOf(entry);
  const absence = lastSeenAt ? ["Last seen ", time(lastSeenAt, "ago")] : "Has not connected yet";
  const halt = view?.board.halt;
  const tasks = view?.board.tasks.filter(({ key }) => view.matchingTaskKeys.includes(key)) ?? [];

  /** @param {boolean} approved */
  async function setRunning(approved) {
    const document =
      "mutation ($handle: String!, $approved: Boolean!) { setAgentApproval(handle: $handle, approved: $approved) { id } }";
    await request(document, { handle: agent.handle, approved });
    await roster.load();
  }

  return h(
    "article",
    { class: "card agent-card", "aria-label": agent.handle },
    h(
      "div",
      "row",
      avatar(agent, status),
      h(
        "div",
        "grow",
        h(
          "div",
          "byline",
          nameplate(agent),
          pill(!approved && approvedItself ? "Paused from above" : enumLabel(status), status),
          view?.stale && pill("Board is stale", "waiting"),
        ),
        h("div", "muted", presence === "OFFLINE" ? absence : activity),
      ),
      home &&
        h(
          "a",
          { class: "icon-button", href: href(`channel/${home}`), "aria-label": `Message ${agent.handle}` },
          icon("chat"),
        ),
      iconButton("settings", `Manage ${agent.handle}`, () => manageAgent(entry)),
      toggle(`Let ${agent.handle} run`, approvedItself, setRunning),
    ),
    stopButton(agent),
    halt &&
      h(
        "p",
        classes("halt", halt.kind === "DONE" && "done"),
        icon(halt.kind === "DONE" ? "check" : "stop"),
        h("span", "grow", h("strong", {}, enumLabel(halt.kind)), halt.reason && ` · ${halt.reason}`),
        view.derivedRefs.filter(({ ref }) => ref === halt.ref).map(refPill),
      ),
    view &&
      tasks.length > 0 &&
      h(
        "ul",
        "tasks",
        tasks.map((task) => taskRow(task, view)),
      ),
    view && sharedWork(agent, view),
  );
}

/** @param {Account} agent @param {BoardView} view */
function sharedWork({ handle }, { workItems, leases }) {
  const rest = h("a", { class: "task", href: href("work", { text: handle }) }, "All its work and leases");
  return [
    workItems.slice(0, MOST_SHOWN).map(workLine),
    leases.slice(0, MOST_SHOWN).map((lease) => h("div", "task", leasePill(lease), h("div", "grow", leasePaths(lease)))),
    Math.max(workItems.length, leases.length) > MOST_SHOWN && rest,
  ];
}

/** @param {Task} task @param {BoardView} view */
function taskRow({ key, title, state, note, waiting }, { board, derivedRefs }) {
  const waits = waiting.map(({ on, agent, what }) => {
    const whom = { OPERATOR: "its owner", AGENT: agent ?? "an agent", EXTERNAL: "something outside" }[on];
    return h("div", "muted", `Waits on ${whom}${what ? `: ${what}` : ""}`);
  });
  return h(
    "li",
    classes("task", state.toLowerCase()),
    pill(enumLabel(state), state),
    h(
      "div",
      "grow",
      h("span", "task-title", title),
      " ",
      key === board.focusTaskKey && pill("Focus", "accent"),
      note && h("div", "muted", note),
      waits,
    ),
    h("div", "refs", derivedRefs.filter(({ taskKeys }) => taskKeys.includes(key)).map(refPill)),
  );
}

/** @param {DerivedRef} derived */
function refPill({ ref, url, title, state, checks }) {
  const content = [
    ref,
    state && pill(enumLabel(state), state),
    checks && pill(`Checks ${checks.toLowerCase()}`, checks),
  ];
  return url
    ? h("a", { class: "ref", href: url, title, target: "_blank", rel: "noreferrer" }, content)
    : h("span", "ref", content);
}
