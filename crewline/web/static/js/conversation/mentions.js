/** @import { Cell } from "../lib/cell.js" */
import { h } from "../lib/dom.js";
import { isMe } from "../state/viewer.js";
import { icon } from "../ui/icons.js";
import { avatar, nameplate } from "../ui/people.js";
import { matching, suggestions } from "../ui/suggestions.js";

/** Completes `@` with a channel's members. @param {HTMLTextAreaElement} input @param {Cell<Member[]>} members */
export function mentionCompletion(input, members) {
  const list = suggestions(input, "Members to mention");

  function offer() {
    const end = input.selectionStart;
    const typed = /(?:^|[\s(])@([\w.-]*)$/.exec(input.value.slice(0, end))?.[1];
    if (typed === undefined) return list.offer([]);
    const candidates = [
      ...members.value
        .filter(({ account }) => !isMe(account) && !account.builtIn)
        .map(({ account }) => ({ ...account, label: [avatar(account), nameplate(account)] })),
      { handle: "everyone", displayName: "", label: [icon("people"), h("span", "name", "everyone")] },
    ];
    list.offer(
      matching(candidates, ({ handle, displayName }) => `${handle} ${displayName}`, typed).map(({ handle, label }) => ({
        label,
        pick() {
          input.setRangeText(`${handle} `, end - typed.length, end, "end");
          input.dispatchEvent(new Event("input"));
        },
      })),
    );
  }

  input.addEventListener("input", offer);
  for (const type of ["blur", "click"]) input.addEventListener(type, () => list.offer([]));
  input.addEventListener("keydown", (event) => {
    if (list.element.hidden || !["Escape", "ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) return;
    if (event.key === "Escape") event.preventDefault();
    list.offer([]);
  });
  return list.element;
}
