import { request, switchTo } from "../api/client.js";
import { ACCOUNT } from "../api/fragments.js";
import { Resource } from "../api/resource.js";
import { forget } from "../lib/storage.js";

/** Loaded before anything is drawn. @type {Resource<Viewer>} */
export const viewer = new Resource(
  /** @type {any} */ (null),
  async () => {
    const data = await request(`{
      viewer { isBootstrapAdmin needsCurrentPassword account { ${ACCOUNT} } organizations { id name viewerRole } }
      limits { maxMessageCharacters }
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

/** @param {string} handle @param {string} password @returns {Promise<string>} */
export async function tokenFor(handle, password) {
  const document = `mutation ($handle: String!, $password: String!) {
    signIn(handle: $handle, password: $password) { token } }`;
  return (await request(document, { handle, password }, null)).signIn.token;
}

/** A sign-in that ends by itself leaves its drafts for its user's return, but for nobody else. */
export const forgetOtherUsers = () => forget("user:", (rest) => !rest.startsWith(`${me().id}:`));

/** Leaves nothing in this browser, even if the server cannot be told. @param {string | null} next A token to go on with. */
export async function signOut(next = null) {
  // First, since the end of the stream may reload the page before the reply comes.
  forget("user:");
  history.replaceState(null, "", "#/");
  await request("mutation { signOut }").catch(() => {});
  switchTo(next);
}
