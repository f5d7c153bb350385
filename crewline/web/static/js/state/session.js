// Signing in and out.

import { request, restartWithToken, token } from "../api/client.js";
import { deviceName } from "../lib/device-name.js";
import { forget, remember } from "../lib/storage.js";
import { forgetCopies } from "./offline-copies.js";

// In sessionStorage, since it has to outlive the reload but concerns only this tab.
const SIGN_OUT_FAILED = "crewline:sign-out-failed";

/** @param {string} handle @param {string} password @returns {Promise<string>} */
export async function tokenFor(handle, password) {
  const document = `mutation ($handle: String!, $password: String!, $device: String) {
    signIn(handle: $handle, password: $password, device: $device) { token } }`;
  return (await request(document, { handle, password, device: deviceName() }, null)).signIn.token;
}

/** Signs in with the code of a link. An earlier sign-in ends only once the code has worked. @param {string} code */
export async function redeem(code) {
  const document = `mutation ($code: String!, $device: String) {
    redeemSignInCode(code: $code, device: $device) { token } }`;
  const { redeemSignInCode } = await request(document, { code, device: deviceName() }, null);
  const earlier = token();
  remember("token", redeemSignInCode.token);
  if (earlier) await revoke(earlier);
}

/** Leaves nothing in this browser, even if the server cannot be told. @param {string | null} next A token to go on with. */
export async function signOut(next = null) {
  // First, since the end of the stream may reload the page before the reply comes.
  forget("user:");
  history.replaceState(null, "", "#/");
  await forgetCopies();
  if (!(await revoke(token())) && !next) sessionStorage.setItem(SIGN_OUT_FAILED, "true");
  restartWithToken(next);
}

/** Whether the last sign-out failed to reach the server. It is reported once. */
export function takeSignOutFailure() {
  const failed = sessionStorage.getItem(SIGN_OUT_FAILED) !== null;
  sessionStorage.removeItem(SIGN_OUT_FAILED);
  return failed;
}

/** Gives false if the sign-in may still be valid on the server. @param {string | null} bearer */
const revoke = (bearer) =>
  request("mutation { signOut }", {}, bearer).then(
    () => true,
    (error) => error.code === "UNAUTHENTICATED",
  );
