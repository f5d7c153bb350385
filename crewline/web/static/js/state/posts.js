// What the composer hands to the outbox, and its form in the API.

import { countOf } from "../lib/words.js";

/**
 * @typedef {{id: string, name: string, size: number}} PostedFile An upload that has finished.
 * @typedef {{question: string, options: string[], allowMultiple: boolean, to: string[], minutes: number}} PostedAsk
 *   `to` holds handles. With 0 `minutes` it never expires.
 * @typedef {{channelId: string, text: string, topic?: string, topicId?: string | null, replyTo?: string,
 *   documentName?: string, files?: PostedFile[], ask?: PostedAsk}} Post
 */

/** @param {Post} post @param {string} idempotencyKey @returns {Schema.PostMessageInput} */
export function inputFor(post, idempotencyKey) {
  const { channelId, topic, replyTo } = post;
  // The server puts a reply into its message's topic.
  return { channelId, ...(replyTo ? { replyTo } : { topic }), idempotencyKey, blocks: blocksOf(post) };
}

/** Whether a message of hers has this post's content. @param {Message} message @param {Post} post */
export function looksLike(message, post) {
  const blocks = blocksOf(post);
  return (
    message.channelId === post.channelId &&
    message.text === (blocks[0]?.text ?? "") &&
    message.blocks.length === blocks.length
  );
}

/** All that it holds, in plain text. @param {Post} post */
export const summaryOf = ({ text, files, ask }) =>
  [
    text,
    files?.length && `${countOf(files.length, "file")}: ${files.map(({ name }) => name).join(", ")}`,
    ask && `Ask: ${ask.question}`,
  ]
    .filter(Boolean)
    .join("\n");

/** @param {Post} post @returns {Schema.BlockInput[]} */
function blocksOf({ text, documentName, files = [], ask }) {
  const written = documentName ? { file: { name: documentName, content: text, document: true } } : { text };
  return [
    ...(text.trim() ? [written] : []),
    ...files.map(({ id }) => ({ attachment: id })),
    ...(ask ? [{ ask: askInput(ask) }] : []),
  ];
}

/** @param {PostedAsk} ask @returns {Schema.AskInput} */
const askInput = ({ question, options, allowMultiple, to, minutes }) => ({
  questions: [{ text: question, options: options.map((label) => ({ label })), allowMultiple }],
  to,
  // Counted from the try that gets through. A repeat may differ in this.
  expiresAt: minutes ? new Date(Date.now() + minutes * 60_000).toISOString() : null,
});
