/** @import { ListRow } from "../ui/row-list.js" */
import { watch } from "../lib/cell.js";
import { h, redraw } from "../lib/dom.js";
import { replaceRoute } from "../lib/route.js";
import { bareHandle, countOf } from "../lib/words.js";
import { channelLabel, channels, roster } from "../state/directory.js";
import { button, emptyState } from "../ui/controls.js";
import { searchField, select, valuesOf } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { columnPage } from "../ui/page.js";
import { rowList } from "../ui/row-list.js";
import { showError } from "../ui/toast.js";
import { leaseRow, workRow } from "../work/cards.js";
import { openWorkItem } from "../work/details.js";
import { newWorkItem } from "../work/forms.js";
import { STAGES, liveLeases, liveWork, stageOf } from "../work/items.js";

/** Of each section, while they are all shown. */
const ROWS_AT_FIRST = 5;
const LEASES = "LEASES";

/** @type {View} */
export async function workView(page, { id, query }, signal) {
  const scroller = h("div", "scroller");
  const list = rowList(scroller, draw, signal);
  const joined = channels.value.filter((one) => one.joined).map((one) => [one.id, channelLabel(one.id)]);
  const stages = Object.entries(STAGES).map(([stage, [label]]) => [stage, label]);
  const channel = select(
    { name: "channel", "aria-label": "Channel" },
    [["", "All channels"], ...joined],
    query.get("channel"),
  );
  const filters = h(
    "form",
    { class: "filters above-list of-work", onsubmit: (/** @type {Event} */ event) => event.preventDefault() },
    searchField("text", "Filter by title, holder or path", query),
    channel,
    select(
      { name: "state", "aria-label": "State" },
      [["", "Any state"], ...stages, [LEASES, "Leases"]],
      query.get("state"),
    ),
  );
  const [work, leases] = [liveWork(() => channel.value || null, signal), liveLeases(signal)];
  const [more, empty] = [h("p", "muted"), h("div")];
  const add = () => newWorkItem(channel.value || work.value.items.at(0)?.channelId);

  filters.oninput = async ({ target }) => {
    replaceRoute("work", valuesOf(filters));
    if (target === channel) await work.load().catch(showError);
    list.drawAfresh();
  };

  function draw() {
    const { text = "", state } = valuesOf(filters);
    const typed = bareHandle(text).toLowerCase();
    /** @param {Account | null} account @param {(string | null)[]} words */
    const matches = (account, ...words) =>
      [account?.handle, account?.displayName, ...words].join("\n").toLowerCase().includes(typed);
    /** @param {string} key @param {string} title @param {ListRow[]} rows */
    const section = (key, title, rows) =>
      list.section(title, !state || state === key ? rows : [], state ? Infinity : ROWS_AT_FIRST, String(rows.length));
    const items = work.value.items.filter((item) => matches(item.assignee, item.id, item.title, item.note));
    const ofStage = (/** @type {keyof typeof STAGES} */ stage) =>
      section(stage, STAGES[stage][0], items.filter((item) => stageOf(item) === stage).map(workRow));
    const held = leases.value.filter((lease) => matches(lease.holder, lease.scope, lease.note, ...lease.paths));
    const rows = [
      .../** @type {const} */ (["FAILED", "CLAIMED", "READY", "WAITING"]).flatMap(ofStage),
      ...section(LEASES, "Leases", held.map(leaseRow)),
      .../** @type {const} */ (["DONE", "CANCELLED"]).flatMap(ofStage),
    ];
    const unread = !state || state === "DONE" || state === "CANCELLED" ? work.value.unread : 0;
    more.textContent = unread ? `Not listed: ${countOf(unread, "older item")}, done or cancelled.` : "";
    empty.hidden = rows.length > 0;
    const filtered = Object.keys(valuesOf(filters)).length > 0;
    redraw(empty, filtered, () =>
      filtered
        ? emptyState("search", "Nothing matches", "Clear a filter to see more.")
        : emptyState("work", "No work items yet", "Add one to a channel, and an agent there can claim it."),
    );
    list.show(rows);
  }

  await Promise.all([work.load(), leases.load()]);
  const actions = [list.tidyButton, button([icon("plus"), "New item"], add)];
  columnPage(page, signal, { title: "Work", actions, scroller }, filters, list.element, more, empty);
  watch([work, leases, channels, roster], draw, signal);
  if (id && !signal.aborted) openWorkItem(id).catch(showError);
}
