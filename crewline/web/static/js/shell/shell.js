// The frame around every view: the sidebar, the offline notice, routing and the tab's title.

import { connection } from "../api/live.js";
import { channelView, linkedView } from "../conversation/channel.js";
import { watch } from "../lib/cell.js";
import { fill, topDialog, h } from "../lib/dom.js";
import { currentRoute } from "../lib/route.js";
import { settingsView } from "../settings/settings.js";
import { inboxCountText } from "../state/attention.js";
import { trackVisits } from "../state/last-visit.js";
import { NEED_SOURCES, needCount } from "../state/needs.js";
import { button, emptyState } from "../ui/controls.js";
import { columnPage, drawerOpen, pageTitle } from "../ui/page.js";
import { expectChangeUntil, startTapGuard } from "../ui/tap-guard.js";
import { errorMessage } from "../ui/toast.js";
import { digestView } from "../views/digest.js";
import { fleetView } from "../views/fleet.js";
import { needsMeView } from "../views/needs-me.js";
import { searchView } from "../views/search.js";
import { workView } from "../views/work.js";
import { narrowScreen, sidebar } from "./sidebar.js";
import { openSwitcher } from "./switcher.js";

/** @type {Map<string, View>} */
const VIEWS = new Map([
  ["channel", channelView],
  ["message", linkedView],
  ["ask", linkedView],
  ["fleet", fleetView],
  ["work", workView],
  ["digest", digestView],
  ["search", searchView],
  ["settings", settingsView],
]);

export function shell() {
  const notice = h("div", { class: "offline-bar", role: "status" });
  const holder = h("div", "page-holder");
  const main = h("main", { tabindex: -1 }, notice, holder);
  const side = sidebar();
  const frame = h("div", "shell", side, h("div", { class: "scrim", onclick: () => drawerOpen.set(false) }), main);
  side.prepend(button("Skip to the content", () => main.focus(), "button skip"));
  side.addEventListener(
    "click",
    ({ target }) => target instanceof Element && target.closest("a") && drawerOpen.set(false),
  );

  drawerOpen.listen(() => {
    if (main.inert === drawerOpen.value) return;
    frame.classList.toggle("drawer-open", drawerOpen.value);
    main.inert = drawerOpen.value;
    (drawerOpen.value ? side : main).focus();
  });
  watch([connection], () =>
    fill(notice, connection.value === "offline" && "Offline. Reconnecting… Nothing will be missed."),
  );
  watch([pageTitle, ...NEED_SOURCES], () => {
    document.title = `${needCount() ? `(${inboxCountText(needCount())}) ` : ""}${pageTitle.value} · Crewline`;
  });
  narrowScreen.addEventListener("change", () => drawerOpen.set(false));
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") drawerOpen.set(false);
    if (event.key === "k" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      if (!topDialog()) openSwitcher();
    }
  });
  trackVisits();
  startTapGuard();
  startRouting(holder);
  return frame;
}

/** @param {HTMLElement} holder */
function startRouting(holder) {
  let leaving = new AbortController();
  /** @param {boolean} userInitiated Whether she asked for it, and so is not aiming at what was there. */
  async function open(userInitiated) {
    leaving.abort();
    leaving = new AbortController();
    const { signal } = leaving;
    const route = currentRoute();
    const page = h("div", "page");
    fill(holder, page);
    drawerOpen.set(false);
    try {
      const opening = (VIEWS.get(route.name) ?? needsMeView)(page, route, signal);
      await (userInitiated ? expectChangeUntil(opening) : opening);
    } catch (error) {
      const failure = emptyState(
        "alert",
        "This did not load",
        errorMessage(error),
        button("Try again", () => open(true)),
      );
      columnPage(page, signal, { title: "Crewline" }, failure);
      connection.listen(() => connection.value === "live" && open(false), signal);
    }
  }
  addEventListener("hashchange", ({ isTrusted }) => open(isTrusted));
  // By then the shell is in the document, where a view can measure and focus.
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  queueMicrotask(() => open(navigation?.type !== "reload"));
}
