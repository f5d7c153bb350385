import { request } from "../api/client.js";
import { handleOf } from "../state/directory.js";
import { loadLists } from "../state/lists.js";
import { isMe } from "../state/viewer.js";
import { editDialog } from "../ui/dialogs.js";
import { VERBATIM, field } from "../ui/forms.js";

const RENAME = `mutation ($handle: String!, $newHandle: String, $displayName: String) {
  updateAccount(handle: $handle, newHandle: $newHandle, displayName: $displayName) { id } }`;

/** For herself or one of her agents. @param {Account} account */
export function renameAccount(account) {
  const { handle, displayName, builtIn } = account;
  const use = isMe(account) ? "You sign in, and are mentioned, by this." : "Its keys keep working.";
  const fields = [
    field("Display name", "displayName", { value: displayName === handle ? "" : displayName, placeholder: "Optional" }),
    !builtIn &&
      field("Handle", "newHandle", {
        ...VERBATIM,
        value: handle,
        required: true,
        hint: `${use} Anyone may then take the old handle, which stays in the text of earlier messages.`,
      }),
  ];
  editDialog(isMe(account) ? "Your name" : `Rename ${handle}`, fields, async (changes) => {
    await request(RENAME, { handle: handleOf(account), ...changes });
    await loadLists();
  });
}
