// The pages shown in place of the app: sign-in, first-run welcome and errors.

import { request, restartWithToken } from "../api/client.js";
import { h } from "../lib/dom.js";
import { remember } from "../lib/storage.js";
import { redeem, signOut, takeSignOutFailure, tokenFor } from "../state/session.js";
import { organizationsAsAdmin, me, myKey } from "../state/viewer.js";
import { button } from "../ui/controls.js";
import { NEW_PASSWORD, VERBATIM, field, form, organizationChoice } from "../ui/forms.js";
import { errorMessage } from "../ui/toast.js";

/** @param {string} title @param {string} lead @param {Child} content @param {Child} [foot] */
export const entrance = (title, lead, content, foot) =>
  h(
    "main",
    "entrance",
    h("img", { src: "static/icon.svg", alt: "", width: 48, height: 48 }),
    h("h1", {}, title),
    h("p", "muted", lead),
    content && h("div", "card", content),
    foot && h("div", "entrance-foot muted", foot),
  );

const SIGN_OUT_FAILED =
  "This browser has forgotten your sign-in, but the server could not be told. End it under Settings › Signed-in devices.";

const handleField = () =>
  field("Handle", "handle", { ...VERBATIM, required: true, autofocus: true, autocomplete: "username" });

/** @param {string} problem Why a sign-in link did not work. */
export function signInPage(problem) {
  const fields = [
    problem && h("p", { class: "problem", role: "alert" }, problem),
    takeSignOutFailure() && h("p", { class: "problem", role: "alert" }, SIGN_OUT_FAILED),
    handleField(),
    field("Password", "password", { type: "password", required: true, autocomplete: "current-password" }),
  ];
  return entrance(
    "Sign in to Crewline",
    "Your agents, and what they need from you.",
    form(fields, "Sign in", async ({ handle, password }) => restartWithToken(await tokenFor(handle, password))),
    [
      h(
        "p",
        {},
        "Forgot your password? Ask whoever runs this server to run ",
        h("code", {}, "crewline user link HANDLE"),
        " there. Open the link that it prints, then set a new password in Settings.",
      ),
      h(
        "p",
        {},
        "No password yet? Open the link that ",
        h("code", {}, "crewline serve"),
        " printed, or scan the QR code in Settings on a device where you are signed in.",
      ),
    ],
  );
}

export function welcomePage() {
  const fields = [
    handleField(),
    field("Display name", "displayName", { placeholder: "Optional", autocomplete: "name" }),
    field("Password", "password", { ...NEW_PASSWORD, required: true, hint: "At least 8 characters." }),
    organizationChoice(organizationsAsAdmin()),
  ];
  /** @param {Fields} values */
  async function becomeUser({ handle, displayName, password, organizationId }) {
    await request("mutation ($input: CreateUserInput!) { createUser(input: $input) { id } }", {
      input: { handle, displayName, password, organizationId, role: "ADMIN", takeOverAgents: true },
    });
    await signOut(await tokenFor(handle, password));
  }
  function stayAdmin() {
    remember(myKey("welcomed"), true);
    location.reload();
  }
  return entrance(
    "Welcome to Crewline",
    "You came in as admin, the account that is built in for running the server. Make your own account: it will own your agents and manage users.",
    form(fields, "Create my account", becomeUser),
    button("Continue as the built-in admin", stayAdmin, "text-button"),
  );
}

/** Anyone can send a sign-in link, so the user confirms before one replaces the current sign-in. @param {string} code */
export function confirmLinkPage(code) {
  const problem = h("p", { class: "problem", role: "alert" });
  function enterApp() {
    history.replaceState(null, "", "#/");
    location.reload();
  }
  async function useLink() {
    try {
      await redeem(code);
      enterApp();
    } catch (error) {
      problem.textContent = `${errorMessage(error)} You are still signed in as ${me().handle}.`;
    }
  }
  return entrance(
    "Use this sign-in link?",
    `You are signed in as ${me().handle}. The link may be for another account, so use it only if you asked for it.`,
    h("div", "buttons", button("Stay signed in", enterApp, "button primary"), button("Use the link", useLink)),
    problem,
  );
}

/** @param {string} reason */
export const unavailablePage = (reason) => entrance("Crewline is not answering", `${reason} Trying again…`, null);
