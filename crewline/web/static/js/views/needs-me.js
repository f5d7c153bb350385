/** @import { Row, Section } from "./need-rows.js" */
import { lookUpDraftedAsks, unsentIn } from "../conversation/ask-outcome.js";
import { watch } from "../lib/cell.js";
import { h, redraw } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { afterPaint } from "../lib/time.js";
import { newAgent } from "../settings/agent-dialogs.js";
import { endings } from "../state/ask-endings.js";
import { acknowledge, asks, inbox, inboxCountText } from "../state/attention.js";
import { roster } from "../state/directory.js";
import { NEED_SOURCES, needCount } from "../state/needs.js";
import { canNotify, notifying, setNotifying } from "../state/notifications.js";
import { outbox } from "../state/outbox.js";
import { viewer } from "../state/viewer.js";
import { button, emptyState } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { columnPage, sectionHead } from "../ui/page.js";
import { steadyList } from "../ui/steady-list.js";
import { sectionsOfNeeds } from "./need-rows.js";
import { queueBar } from "./queue-bar.js";

/** Time alone makes an ask urgent. */
const SORT_AGAIN = 60_000;
/** In pixels, for telling how many rows can be on the screen before any is drawn. */
const LEAST_HEIGHT = { heading: 30, ask: 260, other: 100 };

/** @type {View} */
export async function needsMeView(page, _, signal) {
  const scroller = h("div", "scroller");
  const list = steadyList(
    scroller,
    { draw: (/** @type {Row} */ row) => row.draw(), whenGone: (row) => row.gone?.() ?? row },
    signal,
  );
  const more = h("p", "muted");
  const empty = h("div");
  const notify = button([icon("bell"), "Notify me"], () => setNotifying(true));
  const bar = queueBar(scroller, list.tidy, signal);
  let painted = false;
  /** @type {PendingAsk[]} */
  let shownAsks = [];

  /** An ask that ended without her answer stays for as long as this view is open, with her words. */
  function asksToShow() {
    const endedWithDraft = shownAsks.filter((ask) => {
      return !asks.value.some(({ id }) => id === ask.id) && unsentIn(endings.value.get(ask.id) ?? ask).length;
    });
    return (shownAsks = [...endedWithDraft, ...asks.value].sort((a, b) => Number(a.id) - Number(b.id)));
  }

  function draw() {
    const { alarms, notices, total } = inbox.value;
    const sections = sectionsOfNeeds(asksToShow());
    const rows = sections.flatMap((section) => [headingRow(section), ...section.rows]);
    bar.show(sections);
    empty.hidden = needCount() > 0 || sections.some(({ title }) => title === "Not sent");
    notify.hidden = !canNotify || notifying.value;
    const unshown = total - alarms.length - notices.length;
    more.textContent = unshown ? `${inboxCountText(unshown)} more will appear as you clear these.` : "";
    if (!empty.hidden) redraw(empty, roster.value.length > 0, allClear);
    // Last, since it measures the page.
    list.show(painted ? rows : firstScreen(rows));
  }

  const { needsCurrentPassword, isBootstrapAdmin } = viewer.value;
  const passwordAdvice =
    !needsCurrentPassword &&
    !isBootstrapAdmin &&
    h(
      "p",
      "notice",
      icon("key"),
      h("span", "grow", "To sign in again later, ", h("a", { href: href("settings") }, "set a password"), "."),
    );
  const head = { title: "Needs me", actions: [list.tidyButton, notify], scroller };
  columnPage(page, signal, head, passwordAdvice, list.element, more, empty);
  page.append(bar.element);
  watch([...NEED_SOURCES, endings, roster, notifying, outbox], draw, signal);
  const timer = setInterval(draw, SORT_AGAIN);
  signal.addEventListener("abort", () => clearInterval(timer));
  lookUpDraftedAsks();
  await afterPaint();
  painted = true;
  draw();
}

/** @param {Row[]} rows */
function firstScreen(rows) {
  // Reading `innerHeight` would lay the page out.
  let room = screen.height;
  return rows.filter(({ heading, isAsk }) => {
    const fits = room > 0;
    room -= LEAST_HEIGHT[heading ? "heading" : isAsk ? "ask" : "other"];
    return fits;
  });
}

/** @param {Section} section @returns {Row} */
function headingRow({ title, hint, clearAll, rows }) {
  const items = clearAll ? rows.flatMap((row) => row.items ?? []) : [];
  const action = () =>
    items.length ? button(clearAll, () => acknowledge(items), "text-button") : hint && h("span", "muted", hint);
  return { id: title, heading: true, data: items.map(({ id }) => id), draw: () => sectionHead(title, action()) };
}

function allClear() {
  if (roster.value.length) {
    const fleet = h("a", { class: "button", href: href("fleet") }, "See the fleet");
    return emptyState(
      "check",
      "Nothing needs you",
      "Questions, stopped agents and mentions appear here as they happen.",
      fleet,
    );
  }
  const advice = "Give it a handle, paste its set-up into your coding agent, and its questions will arrive here.";
  return emptyState("fleet", "Connect your first agent", advice, button("Create an agent", newAgent, "button primary"));
}
