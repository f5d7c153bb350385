// Since I was away: what was decided, finished and failed, and what is stuck now.

/** @import { ListRow } from "../ui/row-list.js" */
import { request } from "../api/client.js";
import { Resource } from "../api/resource.js";
import { questionText } from "../conversation/answer-form.js";
import { howItEnded } from "../conversation/ask-outcome.js";
import { watch } from "../lib/cell.js";
import { h } from "../lib/dom.js";
import { href, replaceRoute } from "../lib/route.js";
import { time } from "../lib/time.js";
import { lastVisit } from "../state/last-visit.js";
import { channelLabel } from "../state/directory.js";
import { emptyState, pill } from "../ui/controls.js";
import { select } from "../ui/forms.js";
import { columnPage } from "../ui/page.js";
import { avatar } from "../ui/people.js";
import { rowList } from "../ui/row-list.js";
import { showError } from "../ui/toast.js";
import { workRow } from "../work/cards.js";
import { blockerRows } from "./blocker-card.js";

const DIGEST = "query ($since: DateTime!) { digest(since: $since) { ...Digest } }";
const HOUR = 60 * 60_000;
const PERIODS = [
  ["1", "The last hour"],
  ["12", "The last 12 hours"],
  ["24", "The last 24 hours"],
  ["168", "The last 7 days"],
];
const ROWS_AT_FIRST = 5;
const LONGEST_PAUSE = 5_000;

/** @type {View} */
export async function digestView(page, { query }, signal) {
  const scroller = h("div", "scroller");
  const list = rowList(scroller, draw, signal);
  const [opened, left] = [Date.now(), lastVisit()];
  const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  const periods = left ? [["", `Since your last visit: ${when.format(left)}`], ...PERIODS] : PERIODS;
  const hours = periods.find(([value]) => value === query.get("hours"))?.[0] ?? (left ? "" : "24");
  const period = select({ name: "hours", "aria-label": "Period" }, periods, hours);

  async function read() {
    const since = new Date(period.value ? opened - Number(period.value) * HOUR : Number(left));
    return (await request(DIGEST, { since: since.toISOString() })).digest;
  }
  const digest = new Resource(
    /** @type {Digest | null} */ (null),
    read,
    ["InboxChanged", "WorkItemChanged", "AgentBoardChanged", "ChannelLeft"],
    signal,
    LONGEST_PAUSE,
  );
  period.onchange = async () => {
    replaceRoute("digest", { hours: period.value });
    await digest.load().catch(showError);
    list.tidy();
  };

  const empty = emptyState("check", "A quiet time", "Nothing was decided, finished or failed, and nothing is stuck.");
  function draw() {
    if (!digest.value) return;
    const { decisions, decisionCount, finished, finishedCount, failed, failedCount, blockers, stalls } = digest.value;
    /** @param {string} title @param {ListRow[]} rows */
    const section = (title, rows, total = rows.length) =>
      list.section(title, rows, ROWS_AT_FIRST, total > rows.length ? `${rows.length} of ${total}` : String(total));
    const rows = [
      ...section("Stalled now", stalls.map(stallRow)),
      ...section("Failed", failed.map(workRow), failedCount),
      ...section("Decisions", decisions.map(decisionRow), decisionCount),
      ...section("Finished", finished.map(workRow), finishedCount),
      ...section("Blocked now", blockerRows(blockers)),
    ];
    empty.hidden = rows.length > 0;
    list.show(rows);
  }

  await digest.load();
  const head = { title: "Since I was away", actions: list.tidyButton, scroller };
  columnPage(page, signal, head, h("div", "filters above-list", period), list.element, empty);
  watch([digest], draw, signal);
}

/** @param {Digest["stalls"][number]} stall */
const stallRow = (stall) => ({
  id: `stall-${stall.id}`,
  data: stall,
  ending: `${stall.agent.displayName} is no longer stalled.`,
  draw: () =>
    h(
      "a",
      { class: "row card blocker hit", href: href("fleet", { agent: stall.agent.handle }) },
      avatar(stall.agent),
      h(
        "div",
        "grow",
        h("div", "byline", h("bdi", "name", stall.agent.displayName), time(stall.since, "ago")),
        h("div", "muted", stall.description),
      ),
    ),
});

/** @param {Ask} ask One that has ended. */
const decisionRow = (ask) => ({ id: `decision-${ask.id}`, data: ask, draw: () => decisionCard(ask) });

/** @param {Ask} ask */
function decisionCard(ask) {
  const questions = ask.questions.map((question) => {
    const { options, answer } = question;
    const chosen = options.filter(({ key }) => answer?.optionKeys.includes(key));
    return h(
      "div",
      {},
      questionText(question, "div"),
      answer &&
        h(
          "p",
          "plain",
          chosen.map(({ label }) => [pill(label, "done"), " "]),
          answer.text,
        ),
    );
  });
  const ending = ask.state === "ANSWERED" ? `Answered by ${ask.answeredBy?.displayName}` : howItEnded(ask);
  return h(
    "a",
    { class: "card decision hit", href: href(`ask/${ask.id}`) },
    h("p", "muted clip", `${ask.author.displayName} asked in ${channelLabel(ask.channelId)}`),
    questions,
    h("p", "muted", ending, ask.answeredAt && [" · ", time(ask.answeredAt, "ago")]),
  );
}
