// What this device is notified of, and how that is going.

import { request } from "../api/client.js";
import { Resource } from "../api/resource.js";
import { watch } from "../lib/cell.js";
import { h, redraw } from "../lib/dom.js";
import { SUBJECTS, muted, notifying, obstacle, pushProblem, setMuted, setNotifying } from "../state/notifications.js";
import { button, toggle } from "../ui/controls.js";
import { section, settingRow } from "../ui/page.js";
import { toast } from "../ui/toast.js";

const SUBSCRIPTION = "query { pushSubscription { expiresAt status { problem } } }";
const OBSTACLES = {
  https: "Browsers allow notifications only over HTTPS or on localhost.",
  browser: "This browser cannot show notifications. On an iPhone or iPad, they need iOS 16.4 or later.",
};
const HOME_SCREEN_STEPS = [
  "Set a password above, if you have none: the app has a sign-in of its own.",
  "In Safari, tap Share, then Add to Home Screen.",
  "Open Crewline from the Home Screen, and sign in.",
  "Tap Notify me, and allow notifications.",
];

/** @param {AbortSignal} signal */
export async function notificationsSection(signal) {
  if (obstacle)
    return section("Notifications", null, h("ul", "rows card", h("li", "row", h("div", "grow", advice(obstacle)))));
  const subscription = new Resource(
    /** @type {ResultOf<typeof SUBSCRIPTION>["pushSubscription"]} */ (null),
    async () => (await request(SUBSCRIPTION)).pushSubscription,
    [],
    signal,
  );
  // The server sends no events about deliveries, so their status is polled.
  const timer = setInterval(() => document.hidden || !notifying.value || subscription.invalidate(), 1_500);
  signal.addEventListener("abort", () => clearInterval(timer));
  if (notifying.value) await subscription.load();

  // The status is last, so that nothing moves when it changes.
  const switches = h("div");
  const status = h("p", { role: "status" });
  function draw() {
    redraw(switches, [notifying.value, muted.value], () => h("ul", "rows card", rows()));
    const pushed = subscription.value;
    const problem = pushProblem.value || pushed?.status?.problem;
    status.className = problem ? "problem" : "muted";
    if (!notifying.value) status.textContent = "Off.";
    else if (problem) status.textContent = `Only while Crewline is open, since push is not working. ${problem}`;
    else if (!pushed) status.textContent = "Only while Crewline is open, until push is set up.";
    else status.textContent = `On until this sign-in ends, on ${new Date(pushed.expiresAt).toLocaleDateString()}.`;
  }
  watch([notifying, muted, pushProblem, subscription], draw, signal);
  return section("Notifications", null, switches, status);
}

function rows() {
  const test = () => request("mutation { testPush }").then(() => toast("A test is on its way"));
  return [
    settingRow(
      "On this device",
      "Also while Crewline is closed.",
      notifying.value && button("Test", test),
      toggle("Notifications", notifying.value, setNotifying),
    ),
    SUBJECTS.map(({ id, name }) =>
      settingRow(
        name,
        null,
        toggle(name, !muted.value.includes(id), (on) => setMuted(id, !on)),
      ),
    ),
  ];
}

/** @param {NonNullable<typeof obstacle>} kind */
function advice(kind) {
  if (kind !== "home-screen") return h("p", {}, OBSTACLES[kind]);
  const steps = [...(isSecureContext ? [] : ["Open Crewline at an HTTPS address."]), ...HOME_SCREEN_STEPS];
  return [
    h("p", {}, "An iPhone or iPad shows notifications only from an app on its Home Screen."),
    h(
      "ol",
      {},
      steps.map((step) => h("li", {}, step)),
    ),
  ];
}
