// Who is blocked, on whom, and since when.

/** @import { ListRow } from "../ui/row-list.js" */
import { questionText } from "../conversation/answer-form.js";
import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { time } from "../lib/time.js";
import { namesOf } from "../lib/words.js";
import { channelById, channelLabel } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { button, pill } from "../ui/controls.js";
import { avatar } from "../ui/people.js";
import { openWorkItem } from "../work/details.js";

/** @param {Account[]} accounts */
const namesOrYou = (accounts) => accounts.map((one) => (isMe(one) ? "you" : one.displayName)).join(" or ");

/** For an ask that names nobody who can answer, `on` is only its author's owner. @param {Blocker} blocker */
function waitsOn({ on, ask, absentAgent, reason }) {
  if (absentAgent) return `@${absentAgent.handle}`;
  if (reason === "WORK" && !on.length) return "work that nobody else holds";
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
  const { agent, what, ref, since, ask, inCycle, reason, absentAgent, workItem } = blocker;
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
        h(
          "span",
          "muted",
          { ASK: "asked", HALT: "halted for", WAITING: "waits on", WORK: "waits on", LEASE: "queues behind" }[reason],
        ),
        h("bdi", "name", waitsOn(blocker)),
        absentAgent && pill(absentAgent.retired ? "Retired" : "No such agent", "blocked"),
        inCycle && pill("Deadlock", "blocked"),
        time(since, "ago"),
      ),
      h("div", "muted", ask ? questionText(ask.questions[0], "div") : what, " ", ref && pill(ref)),
    ),
    workItem && button("Open", () => openWorkItem(workItem.id)),
    ask && h("a", { class: "button", href: href(`ask/${ask.id}`) }, ask.mayAnswer ? "Answer" : "Open"),
  );
}

/** A task that is marked as blocked, and does not say on whom. @param {Account} agent @param {Task} task */
const blockedTaskCard = (agent, { title, note }) =>
  h(
    "div",
    "row card blocker",
    avatar(agent),
    h(
      "div",
      "grow",
      h("div", "byline", h("bdi", "name", agent.displayName), h("span", "muted", "has a blocked task")),
      h("div", "muted", title, note && `: ${note}`),
    ),
  );

/** What will not clear by itself comes first, and asks, which Needs me lists, last. @param {Blocker} blocker */
const rankOf = ({ inCycle, absentAgent, reason }) =>
  inCycle || absentAgent ? 0 : { HALT: 1, WAITING: 3, WORK: 4, LEASE: 4, ASK: 5 }[reason];
const RANK_OF_BLOCKED_TASK = 2;

/** @param {Blocker[]} blockers @param {{agent: Account, task: Task}[]} blockedTasks @returns {ListRow[]} */
export function blockerRows(blockers, blockedTasks = []) {
  const ids = new Set();
  const waits = blockers.map((blocker) => {
    const { agent, reason, ask, taskKey } = blocker;
    let id = `${reason}-${agent.id}-${ask?.id ?? taskKey}`;
    // One task may wait on several things.
    while (ids.has(id)) id += "+";
    ids.add(id);
    const ending = `${agent.displayName} no longer waits on this.`;
    return { id, rank: rankOf(blocker), data: [blocker, waitsOn(blocker)], draw: () => blockerCard(blocker), ending };
  });
  const tasks = blockedTasks
    .filter(({ agent, task }) => !task.waiting.length && !ids.has(`WAITING-${agent.id}-${task.key}`))
    .map(({ agent, task }) => ({
      id: `BLOCKED-${agent.id}-${task.key}`,
      rank: RANK_OF_BLOCKED_TASK,
      data: [agent, task],
      draw: () => blockedTaskCard(agent, task),
      ending: `This task of ${agent.displayName} is no longer listed as blocked.`,
    }));
  return [...waits, ...tasks].sort((a, b) => a.rank - b.rank);
}
