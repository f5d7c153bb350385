// First, since it sends the first request.
import { earlyStartup, linkCode } from "./api/startup.js";
import { ApiError, isUnreachable, token } from "./api/client.js";
import { connection, followEvents } from "./api/live.js";
import { throttled } from "./api/resource.js";
import { requireCurrentVersion } from "./api/version.js";
import { fill } from "./lib/dom.js";
import { onChangeElsewhere, recall, remember } from "./lib/storage.js";
import { pause } from "./lib/time.js";
import { shell } from "./shell/shell.js";
import { startDrafts } from "./state/drafts.js";
import { keepListCopies, loadLists, restoreLists } from "./state/lists.js";
import { startNotifications, stopNotifications } from "./state/notifications.js";
import { forgetCopies } from "./state/offline-copies.js";
import { startOutbox } from "./state/outbox.js";
import { redeem } from "./state/session.js";
import { setTheme, theme } from "./state/theme.js";
import { forgetOtherUsers, myKey, viewer } from "./state/viewer.js";
import { errorMessage } from "./ui/toast.js";
import { signInPage, confirmLinkPage, unavailablePage, welcomePage } from "./views/entrance.js";
import { announceRemovals, hasOrganization, removedPage } from "./views/removal.js";

const root = /** @type {HTMLElement} */ (document.getElementById("root"));

/** Gives the reason if the link does not work. @param {string} code */
async function useLink(code) {
  let problem = "";
  try {
    await redeem(code);
  } catch (error) {
    if (isUnreachable(error)) throw error;
    problem = errorMessage(error);
  }
  history.replaceState(null, "", recall("destination") ?? "#/");
  return problem;
}

/** @param {Promise<Startup>} [startup] */
async function start(startup) {
  if (!startup) await requireCurrentVersion();
  const code = linkCode();
  if (code && token()) {
    await viewer.load();
    return fill(root, confirmLinkPage(code));
  }
  const problem = code ? await useLink(code) : "";
  // Opening a sign-in link replaces the URL, so save the page to return to after signing in.
  remember("destination", !token() && location.hash);
  if (!token()) {
    stopNotifications();
    await forgetCopies();
    return fill(root, signInPage(problem));
  }

  let eventCursor;
  try {
    eventCursor = await loadLists(startup);
  } catch (error) {
    if (isUnreachable(error) && (await restoreLists()) && hasOrganization()) return startOffline();
    throw error;
  }
  keepListCopies();
  forgetOtherUsers();
  if (!hasOrganization()) {
    stopNotifications();
    startDrafts();
    fill(root, removedPage());
    followEvents(eventCursor);
    return;
  }
  if (viewer.value.isBootstrapAdmin && !recall(myKey("welcomed"))) return fill(root, welcomePage());
  showApp();
  goLive(eventCursor);
}

/** Shows what this browser has kept, until the server answers. */
function startOffline() {
  connection.set("offline");
  showApp();
  const connect = throttled(async () => {
    const eventCursor = await loadLists();
    keepListCopies();
    goLive(eventCursor);
  }, 0);
  connect();
}

function showApp() {
  startDrafts();
  startOutbox();
  fill(root, shell());
}

/** @param {string} eventCursor */
function goLive(eventCursor) {
  startNotifications();
  announceRemovals();
  followEvents(eventCursor);
  // Plain HTTP has no service workers. Without this one, only a reload while offline fails.
  navigator.serviceWorker?.register("offline.js").catch(() => {});
}

setTheme(theme());
onChangeElsewhere("token", () => location.reload());
// Keys pressed during IME composition are not shortcuts. Safari marks the final Enter only by key code 229.
addEventListener("keydown", (event) => (event.isComposing || event.keyCode === 229) && event.stopPropagation(), true);
addEventListener("hashchange", () => {
  if (linkCode()) location.reload();
  else if (!token()) remember("destination", location.hash);
});
for (let startup = earlyStartup; ; startup = undefined) {
  try {
    await start(startup);
    break;
  } catch (error) {
    // The page is already reloading, to sign in.
    if (error instanceof ApiError && error.code === "UNAUTHENTICATED") break;
    fill(root, unavailablePage(errorMessage(error)));
    await pause(2_000);
  }
}
