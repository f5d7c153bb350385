// The browser keeps the page, so the page itself finds out when the server has been upgraded.

const TIMEOUT = 20_000;
// In sessionStorage, since it has to outlive the reload but concerns only this tab.
const RELOADED_AT = "crewline:reloaded-at";
/** While an upgrade is rolled out, servers of both versions may answer in turn. */
const BETWEEN_RELOADS = 3_000;

/** A server that cannot be reached is asked again once it is back. */
async function isOutdated() {
  try {
    const response = await fetch("assets/version", { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT) });
    // A version from before this check, or another program on the same port.
    if (response.status === 404) return true;
    return response.ok && (await response.text()) !== document.documentElement.dataset.version;
  } catch {
    return false;
  }
}

/** It never settles, so that nothing of the old page goes on. @returns {Promise<never>} */
function reloadForUpgrade() {
  function reloadIfFree() {
    // A dialog may hold her words, or a key that is shown only once.
    if (document.querySelector("dialog[open]")) return;
    if (Date.now() - Number(sessionStorage.getItem(RELOADED_AT)) < BETWEEN_RELOADS) return;
    clearInterval(timer);
    sessionStorage.setItem(RELOADED_AT, String(Date.now()));
    location.reload();
  }
  const timer = setInterval(reloadIfFree, 250);
  reloadIfFree();
  return new Promise(() => {});
}

export async function requireCurrentVersion() {
  if (await isOutdated()) await reloadForUpgrade();
}
