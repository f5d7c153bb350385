import { request } from "../api/client.js";
import { Resource } from "../api/resource.js";
import { forget } from "../lib/storage.js";

/** @param {Startup} [startup] */
async function readViewer(startup) {
  const { viewer, limits } = startup ?? (await request("query { ...ViewerAndLimits }"));
  return { ...viewer, ...limits };
}

/** @typedef {Awaited<ReturnType<typeof readViewer>>} Viewer */

/** It is loaded before anything is drawn, so nothing reads its empty value. */
export const viewer = new Resource(/** @type {Viewer} */ ({}), readViewer, []);

export const me = () => viewer.value.account;

/** @param {{id: string} | null} account */
export const isMe = (account) => account?.id === me().id;

export const organizationsAsAdmin = () => viewer.value.organizations.filter(({ viewerRole }) => viewerRole === "ADMIN");

/** A storage key that only this user's sign-ins read. @param {string} key */
export const myKey = (key) => `user:${me().id}:${key}`;

/** Drafts outlive a sign-in that expired or was revoked, but only until somebody else signs in. */
export const forgetOtherUsers = () => forget("user:", (rest) => !rest.startsWith(`${me().id}:`));
