import { h } from "../lib/dom.js";
import { go } from "../lib/route.js";
import { channels, titleOf } from "../state/directory.js";
import { channelMark } from "../ui/channel-mark.js";
import { openDialog } from "../ui/dialogs.js";
import { VERBATIM } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { matching, suggestions } from "../ui/suggestions.js";

export function openSwitcher() {
  const places = [
    { name: "Needs me", path: "", mark: icon("inbox") },
    { name: "Fleet", path: "fleet", mark: icon("fleet") },
    { name: "Work", path: "work", mark: icon("work") },
    { name: "Since I was away", path: "digest", mark: icon("clock") },
    ...channels.value.map((channel) => ({
      name: titleOf(channel),
      path: `channel/${channel.id}`,
      mark: channelMark(channel),
    })),
    { name: "Settings", path: "settings", mark: icon("settings") },
  ];
  const input = h("input", {
    ...VERBATIM,
    "aria-label": "Where to",
    placeholder: "A channel, an agent, or words to search for",
  });
  const list = suggestions(input, "Places");
  const dialog = openDialog("Jump to", [input, list.element], "switcher");

  /** @param {Child} label @param {string} path @param {Fields} [query] */
  const destination = (label, path, query) => ({
    label,
    pick() {
      dialog.close();
      go(path, query);
    },
  });
  function offer() {
    const q = input.value.trim();
    list.offer([
      ...matching(places, ({ name }) => name, q).map(({ name, path, mark }) => destination([mark, name], path)),
      destination([icon("search"), q ? `Search for “${q}”` : "Search"], "search", { q }),
    ]);
  }
  input.oninput = offer;
  offer();
}
