// A message's reactions: their row under it, and the dialog in which she picks one and sees who reacted.

import { request } from "../api/client.js";
import { classes, h, sync } from "../lib/dom.js";
import { lasting, updating } from "../lib/patch.js";
import { listed } from "../lib/words.js";
import { channelById } from "../state/directory.js";
import { isMe } from "../state/viewer.js";
import { button, iconButton } from "../ui/controls.js";
import { openDialog } from "../ui/dialogs.js";
import { VERBATIM, field, form } from "../ui/forms.js";
import { showRowWhole } from "../ui/steady-list.js";

/** @typedef {Message["reactions"][number]} Reaction */

const SET_REACTION = `mutation ($id: ID!, $emoji: String!, $on: Boolean!) {
  setReaction(messageId: $id, emoji: $emoji, on: $on) { id } }`;
const USUAL = "👍 👎 ✅ ❌ 👀 🎉 ❤️ 🚀 🙏 😄 😕 🤔 🔥 ⚠️ 👏 💯 🐛 ⏳".split(" ");

/** @type {WeakMap<Element, (message: Message) => void>} */
const updaters = new WeakMap();
/** The message to which she has just reacted. Its row may grow for that, even among controls that are held still. */
let awaited = "";

/** @param {Message} message @param {string} emoji @param {boolean} on */
async function react({ id }, emoji, on) {
  awaited = id;
  await request(SET_REACTION, { id, emoji, on });
}

/** @param {Message} message */
export const mayReact = ({ channelId }) => !channelById(channelId)?.archived;

/** @param {Reaction} reaction */
const whoReacted = ({ accounts }) => listed(accounts.map((account) => (isMe(account) ? "you" : `@${account.handle}`)));

/** A reaction keeps its place: a new one goes last, and one that somebody else takes back leaves a gap. @param {Message} message */
export function reactionRow(message) {
  const row = h("div", "reactions");
  /** @type {Reaction[]} */
  let shown = [];

  /** @param {Message} next */
  function show(next) {
    message = next;
    const places = new Map(
      shown
        .filter(({ emoji, accounts }) => next.reactions.some((one) => one.emoji === emoji) || !accounts.some(isMe))
        .map(({ emoji }) => [emoji, /** @type {Reaction} */ ({ emoji, accounts: [] })]),
    );
    for (const reaction of next.reactions) places.set(reaction.emoji, reaction);
    shown = [...places.values()];
    shown = shown.slice(0, shown.findLastIndex(({ accounts }) => accounts.length > 0) + 1);
    // The way to the dialog comes first, where no new reaction can push it along.
    const items = shown.length ? [null, ...shown].map((reaction) => ({ id: reaction?.emoji ?? "", reaction })) : [];
    sync(row, items, ({ reaction }) =>
      reaction ? chip(message, reaction) : iconButton("smile", "Who reacted", () => openReactions(message)),
    );
  }

  updaters.set(row, show);
  show(message);
  return updating(lasting(row, ["reactions", message.id]), (old) => {
    const update = updaters.get(old);
    if (!update) return false;
    update(message);
    if (awaited === message.id) {
      awaited = "";
      // Once the list has finished drawing.
      queueMicrotask(() => showRowWhole(old));
    }
    return true;
  });
}

/** @param {Message} message @param {Reaction} reaction */
function chip(message, reaction) {
  const { emoji, accounts } = reaction;
  const mine = accounts.some(isMe);
  const content = [emoji, h("span", "count", accounts.length > 99 ? "99+" : String(accounts.length))];
  return button(content, () => react(message, emoji, !mine), classes("reaction", !accounts.length && "vacant"), {
    "aria-label": emoji,
    "aria-pressed": String(mine),
    title: `From ${whoReacted(reaction)}`,
  });
}

/** @param {Message} message */
export function openReactions(message) {
  const choices = USUAL.map((emoji) => {
    const mine = message.reactions.some((one) => one.emoji === emoji && one.accounts.some(isMe));
    return button(emoji, () => choose(emoji, !mine), "", { "aria-pressed": String(mine) });
  });
  /** @param {string} emoji @param {boolean} on */
  async function choose(emoji, on) {
    await react(message, emoji, on);
    dialog.close();
  }
  const other = field("Or any other emoji", "emoji", { ...VERBATIM, required: true });
  const reactors = message.reactions.map((one) => [h("dt", {}, one.emoji), h("dd", {}, whoReacted(one))]);
  const dialog = openDialog("Reactions", [
    reactors.length > 0 && h("dl", "reactors", reactors),
    mayReact(message) && [h("div", "emoji-picker", choices), form(other, "React", ({ emoji }) => choose(emoji, true))],
  ]);
  // Not the field, for which a phone would cover the choices with its keyboard.
  dialog.focus();
}
