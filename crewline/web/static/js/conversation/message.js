/** @import { Unsent } from "../state/outbox.js" */
import { classes, h } from "../lib/dom.js";
import { unknownKind } from "../lib/exhaustive.js";
import { href } from "../lib/route.js";
import { time } from "../lib/time.js";
import { channelLabel } from "../state/directory.js";
import { discard, retry } from "../state/outbox.js";
import { isMe, me } from "../state/viewer.js";
import { button, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { avatar, nameplate } from "../ui/people.js";
import { stopButton } from "../ui/stop-button.js";
import { askCard } from "./ask-card.js";
import { asksLast, foldedIfLong } from "./ask-context.js";
import { deliveryNote } from "./delivery-note.js";
import { documentBlock } from "./document-block.js";
import { fileBlock } from "./file-block.js";
import { markdown } from "./markdown.js";
import { hasSource, viewSource } from "./source.js";
import { streamedTextElement } from "./streamed-text.js";

/** @param {Message} message @param {{continued?: boolean, actions?: Child}} options */
export function messageElement(message, { continued, actions }) {
  const { author, replyTo, state } = message;
  return h(
    "article",
    {
      class: classes("message", continued && "continued", state.toLowerCase()),
      tabindex: -1,
      "aria-busy": state === "STREAMING" && "true",
    },
    !continued && avatar(author),
    h(
      "div",
      "grow",
      h("div", continued ? "unseen" : "byline", nameplate(author), time(message.createdAt, "clock")),
      replyTo && quote(replyTo),
      // Above the text, whose growth would move it from under a finger.
      state === "STREAMING" && stopButton(author),
      messageBody(message),
      isMe(author) && deliveryNote(message),
    ),
    actions,
  );
}

/** @param {Message} message @param {{blocks?: Block[], foldsText?: boolean}} options */
export function messageBody(message, { blocks = message.blocks, foldsText } = {}) {
  if (message.state === "STREAMING") return h("div", "message-body", streamedTextElement(message));
  const remark = {
    DELETED: "This message was deleted.",
    INTERRUPTED: "Interrupted before it was finished.",
    PUBLISHED: message.editedAt && "(edited)",
  }[message.state];
  const drawn = asksLast(blocks, (block) => {
    const element = blockElement(message, block);
    return foldsText && block.__typename === "TextBlock" ? foldedIfLong(message, block.text, element) : element;
  });
  return h("div", "message-body", drawn, remark && h("p", "remark", remark));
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
    h("span", "clip", state === "DELETED" ? "Deleted message" : firstLine(text, blocks) || "A message"),
  );

/** @param {string} text @param {NonNullable<Message["replyTo"]>["blocks"]} blocks */
function firstLine(text, blocks) {
  const question = blocks.find((block) => block.__typename === "Ask")?.questions[0]?.text;
  return (question ?? text).trim().split("\n")[0];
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

/** @param {Unsent} unsent @param {(text: string) => void} [onRewrite] */
export function unsentElement(unsent, onRewrite) {
  const { post, problem, refused } = unsent;
  function rewrite() {
    onRewrite?.(post.text);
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
    h("div", "grow", h("div", "byline", nameplate(me())), h("p", "plain", post.text), status),
  );
}
