import { request } from "../api/client.js";
import { Resource } from "../api/resource.js";
import { h, sync } from "../lib/dom.js";
import { time } from "../lib/time.js";
import { signOut } from "../state/session.js";
import { me } from "../state/viewer.js";
import { button, pill } from "../ui/controls.js";
import { confirmDialog } from "../ui/dialogs.js";
import { section, settingRow } from "../ui/page.js";
import { toast } from "../ui/toast.js";
import { showSignInLink } from "./sign-in-link.js";

/** Where the viewer is signed in. @param {AbortSignal} signal */
export async function devicesSection(signal) {
  const list = h("ul", "rows card");
  const devices = new Resource(
    /** @type {Device[]} */ ([]),
    async () => (await request("query { devices { ...Device } }")).devices,
    [],
    signal,
  );

  /** @param {Device} device */
  function row({ id, name, current, createdAt, lastUsedAt }) {
    const label = name || "Unnamed device";
    async function end() {
      if (current) return signOut();
      const { signOutDevice } = await request("mutation ($id: ID!) { signOutDevice(id: $id) }", { id });
      toast(signOutDevice ? `${label} is signed out` : `${label} was already signed out`);
      await devices.load();
    }
    const consequence = current ? "It is the device that you are using." : "It loses access at once.";
    const confirm = () => confirmDialog(`Sign out ${label}?`, consequence, "End sign-in", end);
    return settingRow(
      [label, " ", current && pill("This device", "accent")],
      ["Last used ", time(lastUsedAt, "ago"), " · signed in ", time(createdAt, "ago")],
      button("End", confirm, "button", { "aria-label": `End the sign-in of ${label}` }),
    );
  }

  async function addPhone() {
    const dialog = await showSignInLink("Sign in a phone", me().handle);
    dialog.addEventListener("close", () => devices.invalidate());
  }

  devices.listen(() => sync(list, devices.value, row));
  await devices.load();
  const phone = settingRow("Your phone", "Sign in there by scanning a code.", button("Show QR code", addPhone));
  return section("Signed-in devices", null, list, h("ul", "rows card", phone));
}
