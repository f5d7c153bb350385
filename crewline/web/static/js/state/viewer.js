import { request } from "../api/client.js";
import { ACCOUNT } from "../api/fragments.js";
import { Resource } from "../api/resource.js";
import { forget } from "../lib/storage.js";

/** Loaded before anything is drawn. @type {Resource<Viewer>} */
export const viewer = new Resource(
  /** @type {any} */ (null),
  async () => {
    const data = await request(`{
      viewer { isBootstrapAdmin needsCurrentPassword account { ${ACCOUNT} } organizations { id name viewerRole } }
      limits { maxMessageCharacters maxFileBytes }
    }`);
    return { ...data.viewer, ...data.limits };
  },
  ["AccountChanged"],
);

export const me = () => viewer.value.account;

/** @param {{id: string} | null} account */
export const isMe = (account) => account?.id === me().id;

export const administered = () => viewer.value.organizations.filter(({ viewerRole }) => viewerRole === "ADMIN");

/** A storage key that only this user's sign-ins read. @param {string} key */
export const myKey = (key) => `user:${me().id}:${key}`;

/** A sign-in that ends by itself leaves its drafts for its user's return, but for nobody else. */
export const forgetOtherUsers = () => forget("user:", (rest) => !rest.startsWith(`${me().id}:`));
