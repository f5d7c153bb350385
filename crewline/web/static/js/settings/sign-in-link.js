import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { baseUrl } from "../lib/route.js";
import { copyable } from "../ui/controls.js";
import { openDialog } from "../ui/dialogs.js";
import { icon } from "../ui/icons.js";

/** @param {string} url */
const isLoopback = (url) => /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname);

/** @param {string} title @param {string} handle */
export async function showSignInLink(title, handle) {
  const { createSignInCode } = await request(
    `mutation ($handle: String!, $base: String) {
      createSignInCode(handle: $handle) { link(base: $base) qrCode(base: $base) } }`,
    // An address that worked for this browser is likelier to work for a phone than the server's guess.
    { handle, base: isLoopback(baseUrl) ? null : baseUrl },
  );
  const { link, qrCode } = createSignInCode;
  const unreachable = h(
    "span",
    {},
    "This address works only on this computer. For a phone, start the server with ",
    h("code", {}, "--host 0.0.0.0"),
    " and its network address as ",
    h("code", {}, "--public-url"),
    ".",
  );
  return openDialog(title, [
    h("img", { class: "qr", src: qrCode, alt: "The sign-in link as a QR code" }),
    h("p", {}, `Scan the code or open the link to sign in as ${handle}. It works once, within 24 hours.`),
    copyable("the link", link),
    isLoopback(link) && h("p", "notice warning", icon("alert"), unreachable),
  ]);
}
