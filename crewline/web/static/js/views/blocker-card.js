// Who is blocked, on whom, and since when.

import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { time } from "../lib/time.js";
import { namesOf } from "../lib/words.js";
import { channelById, channelLabel } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { pill } from "../ui/controls.js";
import { avatar } from "../ui/people.js";

/** @param {Account[]} accounts */
const namesOrYou = (accounts) => accounts.map((one) => (isMe(one) ? "you" : one.displayName)).join(" or ");

/** For an ask that names nobody who can answer, `on` is only its author's owner. @param {Blocker} blocker */
export function waitsOn({ on, ask }) {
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
export function blockerCard(blocker) {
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

/** A task that is marked as blocked, and does not say on whom. @param {Account} agent @param {Task} task */
export const blockedTaskCard = (agent, { title, note }) =>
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

/** What will not clear by itself comes first, and asks, which Needs me lists, last. @param {Blocker[]} blockers */
export function worstFirst(blockers) {
  const rank = (/** @type {Blocker} */ { inCycle, reason }) =>
    inCycle ? 0 : reason === "HALT" ? 1 : reason === "ASK" ? 3 : 2;
  return blockers.toSorted((a, b) => rank(a) - rank(b));
}
