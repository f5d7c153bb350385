import { request } from "../api/client.js";
import { watch } from "../lib/cell.js";
import { h, redraw } from "../lib/dom.js";
import { reopen } from "../lib/route.js";
import { signOut } from "../state/session.js";
import { setTheme, theme } from "../state/theme.js";
import { me, viewer } from "../state/viewer.js";
import { button } from "../ui/controls.js";
import { formDialog } from "../ui/dialogs.js";
import { NEW_PASSWORD, field, select } from "../ui/forms.js";
import { section, settingRow } from "../ui/page.js";
import { accountRow } from "../ui/people.js";
import { toast } from "../ui/toast.js";
import { devicesSection } from "./devices.js";
import { keysSection } from "./keys.js";
import { notificationsSection } from "./notifications.js";
import { renameAccount } from "./renaming.js";

/** @param {AbortSignal} signal */
export async function accountSettings(signal) {
  const appearance = select(
    { "aria-label": "Appearance" },
    [
      ["", "Match the system"],
      ["light", "Light"],
      ["dark", "Dark"],
    ],
    theme(),
  );
  appearance.onchange = () => setTheme(appearance.value);
  const [notifications, devices, keys] = await Promise.all([
    notificationsSection(signal),
    devicesSection(signal),
    keysSection(me()),
  ]);
  const profile = h("ul", "rows card");
  function drawProfile() {
    const organizations = viewer.value.organizations.map(({ name }) => name).join(", ");
    const rename = () => renameAccount(me());
    redraw(profile, [me(), organizations], () =>
      accountRow(
        me(),
        organizations,
        button("Rename", rename),
        button("Sign out", () => signOut()),
      ),
    );
    profile.append(password);
  }
  const password = settingRow("Password", "For signing in on any device.", button("Set password", setPassword));
  watch([viewer], drawProfile, signal);
  return [
    section("Account", null, profile),
    notifications,
    devices,
    section("This browser", null, h("ul", "rows card", settingRow("Appearance", null, appearance))),
    keys,
  ];
}

function setPassword() {
  const fields = [
    viewer.value.needsCurrentPassword &&
      field("Current password", "currentPassword", {
        type: "password",
        required: true,
        autocomplete: "current-password",
      }),
    field("New password", "password", {
      ...NEW_PASSWORD,
      required: true,
      hint: "At least 8 characters. Changing a password ends your own keys and other sign-ins.",
    }),
  ];
  formDialog("Set password", fields, "Save", async ({ password, currentPassword }) => {
    const document =
      "mutation ($password: String!, $currentPassword: String) { setPassword(password: $password, currentPassword: $currentPassword) }";
    await request(document, { password, currentPassword });
    await viewer.load();
    toast("Password saved");
    reopen();
  });
}
