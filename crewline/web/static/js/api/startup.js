// All that the app needs before it draws, in one request.

import { request, token } from "./client.js";
import { requireCurrentVersion } from "./version.js";

/** @returns {Promise<Startup>} */
export async function readStartup() {
  const reply = request("query { ...Startup }");
  // An outdated page may fail here, and is to be reloaded rather than show that.
  await Promise.allSettled([reply, requireCurrentVersion()]);
  return reply;
}

export const linkCode = () => new URLSearchParams(location.hash.slice(1)).get("code");

/** Sent before the other modules run, so that their work overlaps the wait. */
export const earlyStartup = token() && !linkCode() ? readStartup() : undefined;
