// The replies to a pending ask, which stand above its options. One that comes while the options are on the
// screen would move them, so it waits until she asks for it, and until then she cannot answer.

import { onEvent } from "../api/live.js";
import { h, redraw } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { listed, withoutTerminalCodes } from "../lib/words.js";
import { asks } from "../state/attention.js";
import { isMe } from "../state/viewer.js";
import { nameplate } from "../ui/people.js";
import { showRowWhole } from "../ui/steady-list.js";

/** What each list shows, for a card that is drawn again to start from. @type {WeakMap<Element, Reply[]>} */
const shownIn = new WeakMap();

// A reply to a reply, or an edit of what an ask quotes.
onEvent(["MessagePosted", "MessageUpdated"], ({ message: { id, replyTo } }) => {
  const concerns = (/** @type {PendingAsk} */ { message, replies }) =>
    message.replyTo?.id === id || replies.some((reply) => reply.id === replyTo?.id);
  if (asks.value.some(concerns)) asks.invalidate();
});

/** @param {string} askId @param {Reply[]} replies */
export function askReplies(askId, replies) {
  const element = h("div", { "data-replies-to": askId });
  const predecessor = document.querySelector(`[data-replies-to="${askId}"]`);
  /** @type {Reply[]} */
  let shown = [];

  /** @param {Reply[]} some */
  function show(some) {
    shownIn.set(element, (shown = some));
    redraw(element, some, () => h("ul", "ask-replies", some.map(replyRow)));
    element.querySelectorAll("li").forEach((row, at) => row.classList.toggle("outdated", !isAmong(some[at], replies)));
  }

  function isOutOfSight() {
    const box = element.closest(".message-body")?.getBoundingClientRect();
    return box && element.isConnected && (document.hidden || box.bottom <= 0 || box.top >= innerHeight);
  }

  show((predecessor && shownIn.get(predecessor)) ?? replies);
  return {
    element,
    /** @param {Reply[]} next */
    update(next) {
      replies = next;
      show(isOutOfSight() ? next : shown);
    },
    /** Others' replies that are new or edited, and not shown yet. */
    unread: () => replies.filter((reply) => !isMe(reply.author) && !isAmong(reply, shown)),
    reveal() {
      show(replies);
      showRowWhole(element);
      element.querySelector("li:last-child")?.scrollIntoView({ block: "nearest" });
    },
  };
}

/** @param {Reply} reply @param {Reply[]} some */
const isAmong = (reply, some) => some.some(({ id, text }) => id === reply.id && text === reply.text);

/** @param {Reply} reply */
const replyRow = (reply) => h("li", {}, otherMessage(reply, "replied"));

/** A message that bears on an ask, as it was typed. @param {Reply} message @param {string} what */
export const otherMessage = ({ id, author, text, blocks }, what) => [
  h("div", "byline", nameplate(author), h("a", { class: "place", href: href(`message/${id}`) }, what)),
  h("p", "plain", blocks.length ? withoutTerminalCodes(text) : "This message was deleted."),
  blocks.some(({ __typename }) => __typename !== "TextBlock") &&
    h("a", { href: href(`message/${id}`) }, `With it came ${listed(namesIn(blocks))}`),
];

/** What a message holds beside its text. @param {Reply["blocks"]} blocks */
export const namesIn = (blocks) =>
  blocks.flatMap((block) => ("name" in block ? block.name : block.__typename === "Ask" ? "an ask" : []));
