/** @import { Unsent } from "../state/outbox.js" */
import { classes, h } from "../lib/dom.js";
import { unknownKind } from "../lib/exhaustive.js";
import { highlight } from "../lib/highlight.js";
import { lasting } from "../lib/patch.js";
import { href } from "../lib/route.js";
import { time } from "../lib/time.js";
import { channelLabel } from "../state/directory.js";
import { discard, retry } from "../state/outbox.js";
import { summaryOf } from "../state/posts.js";
import { isMe, me } from "../state/viewer.js";
import { button, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { avatar, nameplate } from "../ui/people.js";
import { stopButton } from "../ui/stop-button.js";
import { askCard } from "./ask-card.js";
import { asContext, asksLast, foldedIfLong } from "./ask-context.js";
import { namesIn } from "./ask-replies.js";
import { attachmentBlock } from "./attachment-block.js";
import { deliveryNote } from "./delivery-note.js";
import { documentBlock } from "./document-block.js";
import { fileBlock } from "./file-block.js";
import { imageBlock } from "./image-block.js";
import { markdown } from "./markdown.js";
import { pinMark } from "./pins.js";
import { reactionRow } from "./reactions.js";
import { hasSource, viewSource } from "./source.js";
import { onceUnselected, streamedTextElement } from "./streamed-text.js";

/**
 * Drawn again by `sync`, it changes in place: what is marked `lasting` here is left as she has it.
 * @param {Message} message @param {{continued?: boolean, actions?: Child}} options
 */
export function messageElement(message, { continued, actions }) {
  const { author, createdAt, replyTo, state } = message;
  const byline = h("div", continued ? "unseen" : "byline", nameplate(author), time(createdAt, "clock"));
  return h(
    "article",
    {
      class: classes("message", continued && "continued", message.pinned && "pinned", state.toLowerCase()),
      tabindex: -1,
      "aria-busy": state === "STREAMING" && "true",
    },
    !continued && avatar(author),
    h(
      "div",
      "grow",
      lasting(byline, [author, continued]),
      replyTo && lasting(quote(replyTo), replyTo),
      // Above the text, whose growth would move it from under a finger.
      state === "STREAMING" && stopButton(author),
      messageBody(message),
      reactionRow(message),
      isMe(author) && deliveryNote(message),
    ),
    message.pinned && pinMark(),
    actions,
  );
}

/** @param {Message} message @param {{blocks?: Block[], foldsText?: boolean, highlights?: string[]}} options */
export function messageBody(message, { blocks = message.blocks, foldsText, highlights = [] } = {}) {
  if (message.state === "STREAMING") return h("div", "message-body", marked(streamedTextElement(message), highlights));
  const remark = {
    DELETED: "This message was deleted.",
    INTERRUPTED: "Interrupted before it was finished.",
    PUBLISHED: message.editedAt && "(edited)",
  }[message.state];
  const undecided = blocks.some((block) => block.__typename === "Ask" && block.state === "PENDING");
  const drawn = asksLast(blocks).map((block) => {
    const element = marked(blockElement(message, block), highlights);
    // An ask's card follows its ask by itself.
    const data = [message.id, block.__typename === "Ask" ? block.id : block, highlights];
    if (block.__typename !== "TextBlock") return lasting(undecided ? asContext(block, element) : element, data);
    const text = foldsText ? foldedIfLong(message, block.text, element) : element;
    // Bare Markdown lasts paragraph by paragraph.
    return onceUnselected(message, foldsText || highlights.length ? lasting(text, data) : text);
  });
  return h("div", "message-body", drawn, remark && h("p", "remark", remark));
}

/** Marks the words that a search found, also in text that loads later. @param {HTMLElement} element @param {string[]} words */
function marked(element, words) {
  highlight(element, words);
  element.addEventListener("fileloaded", ({ target }) => highlight(/** @type {HTMLElement} */ (target), words));
  return element;
}

/** @param {Message} message @param {Block} block */
function blockElement(message, block) {
  switch (block.__typename) {
    case "TextBlock":
      return markdown(block.html);
    case "FileBlock":
      return block.document ? documentBlock(message, block) : fileBlock(message, block);
    case "Ask":
      return askCard(block);
    case "Attachment":
      return block.thumbnailUrl ? imageBlock(block, block.thumbnailUrl) : attachmentBlock(block);
    default:
      return unknownKind(
        block,
        h("p", "notice", "A part of this message cannot be shown here. Try reloading the page."),
      );
  }
}

/** @param {NonNullable<Message["replyTo"]>} message */
export const quote = ({ id, author, text, state, blocks }) =>
  h(
    "a",
    { class: "quote", href: href(`message/${id}`) },
    icon("reply"),
    h("bdi", "clip", author.displayName),
    h("span", "clip", state === "DELETED" ? "Deleted message" : firstLine(text, blocks)),
  );

/** @param {string} text @param {NonNullable<Message["replyTo"]>["blocks"]} blocks */
function firstLine(text, blocks) {
  const question = blocks.find((block) => block.__typename === "Ask")?.questions[0]?.text;
  return (question ?? text).trim().split("\n")[0] || namesIn(blocks).join(", ");
}

/** @param {Message} message */
export const topicLink = ({ channelId, topic }) =>
  h("a", { href: href(`channel/${channelId}`, { topic: topic.name }) }, icon("chat"), topic.name);

/**
 * Author, channel and time, for a message that is shown outside its channel.
 * @param {Message} message @param {Child} [what] @param {Account} who
 */
export const messageHeader = (message, what, who = message.author) =>
  h(
    "div",
    "origin",
    avatar(who),
    h(
      "div",
      "grow",
      h("div", "byline", nameplate(who), what && h("span", "muted", what)),
      h(
        "a",
        { class: "place", href: href(`message/${message.id}`) },
        h("span", {}, `${channelLabel(message.channelId)} › ${message.topic.name}`),
        " · ",
        time(message.createdAt, "ago"),
      ),
    ),
    hasSource(message) && iconButton("source", "View source", () => viewSource(message)),
  );

/** @param {Unsent} unsent @param {(post: Unsent["post"]) => void} [onRewrite] */
export function unsentElement(unsent, onRewrite) {
  const { post, problem, refused } = unsent;
  function rewrite() {
    onRewrite?.(post);
    discard(unsent);
  }
  const status = problem
    ? h(
        "p",
        "problem",
        `Not sent. ${problem}`,
        h("br"),
        button("Retry", () => retry(unsent), "text-button"),
        refused && onRewrite && button("Edit", rewrite, "text-button"),
        button("Discard", () => discard(unsent), "text-button"),
      )
    : h("p", "remark", "Sending…");
  return h(
    "div",
    "message unsent",
    avatar(me()),
    h("div", "grow", h("div", "byline", nameplate(me())), h("p", "plain", summaryOf(post)), status),
  );
}
