// How an ask ended, in words.

import { h } from "../lib/dom.js";
import { keysFrom } from "../lib/storage.js";
import { namesOf } from "../lib/words.js";
import { endings, lookUpEnding } from "../state/ask-endings.js";
import { asks } from "../state/attention.js";
import { draftOf } from "../state/drafts.js";
import { isMe, myKey } from "../state/viewer.js";

/** @typedef {{questionKey: string, optionKeys: string[], text: string}} Draft */

/** @param {Ask} ask */
export const mayAnswer = ({ state, author, to }) =>
  state === "PENDING" && !isMe(author) && (!to.length || to.some(isMe));

/** A few words for the head of its card. @param {Ask} ask */
export function statusText(ask) {
  if (ask.state === "ANSWERED") return `Answered by ${ask.answeredBy?.displayName}`;
  if (ask.state === "CANCELLED") return "Cancelled";
  if (ask.state === "EXPIRED") return "Expired with no answer";
  return mayAnswer(ask) ? "Needs your answer" : `Waiting for ${namesOf(ask.to) || "an answer"}`;
}

/** @param {Question} question @param {string[]} keys */
const labelsOf = ({ options }, keys) => options.filter(({ key }) => keys.includes(key)).map(({ label }) => label);

/** @param {Ask} ask One that has ended. */
export function howItEnded({ state, author, answeredBy, cancelReason, cancelledBy, questions }) {
  const who = (/** @type {Account | null} */ account) => (isMe(account) ? "You" : account?.displayName);
  if (state === "EXPIRED") return "Nobody answered in time, so nothing was approved.";
  if (state === "ANSWERED") {
    const chosen = questions.length === 1 ? labelsOf(questions[0], questions[0].answer?.optionKeys ?? []) : [];
    return `${who(answeredBy)} answered ${chosen.length ? `“${chosen.join(", ")}”` : "as shown"}.`;
  }
  if (!cancelReason) return "It no longer needs an answer.";
  return {
    WITHDRAWN: `${who(cancelledBy ?? author)} withdrew it.`,
    AUTHOR_LEFT: `${author.displayName} is no longer in the channel.`,
    NO_ANSWERER: "Nobody who may answer it is left in the channel.",
    MESSAGE_DELETED: "Its message was deleted.",
  }[cancelReason];
}

/** What she had chosen or typed that is not the answer, by question. @param {Ask} ask One that has ended. */
export function unsentIn({ id, channelId, questions, answeredBy }) {
  /** @type {Draft[]} */
  const drafts = draftOf(channelId, id).read() ?? [];
  return drafts.flatMap(({ questionKey, optionKeys, text }) => {
    const question = questions.find(({ key }) => key === questionKey);
    const sent = isMe(answeredBy) ? question?.answer : null;
    const keys = optionKeys.filter((key) => !sent?.optionKeys.includes(key));
    const unsent = {
      questionKey,
      labels: question ? labelsOf(question, keys) : [],
      text: text.trim() === sent?.text ? "" : text.trim(),
    };
    return unsent.text || unsent.labels.length ? [unsent] : [];
  });
}

/** @param {{text: string}} unsent */
export const unsentWords = ({ text }) =>
  text && h("p", "unsent-words plain", h("span", "muted", "You had written, but not sent: "), text);

/** Those of deleted messages that she had typed into. They have no card left to keep her words. */
export const deletedWithWords = () =>
  [...endings.value.values()].flatMap((ask) =>
    ask?.cancelReason === "MESSAGE_DELETED" && unsentIn(ask).some(({ text }) => text) ? [ask] : [],
  );

/** Finds out what became of asks that she has a draft for, and that ended before the page was opened. */
export function lookUpDraftedAsks() {
  for (const key of keysFrom(myKey("draft:"))) {
    const id = key.match(/:(\d+)$/)?.[1];
    if (!id || endings.value.has(id) || asks.value.some((ask) => ask.id === id)) continue;
    // Needs me tries again when it is next opened.
    lookUpEnding(id).catch(() => {});
  }
}
