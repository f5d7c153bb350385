// An ask's card. It follows the ask by itself, so that nothing around it is redrawn, and keeps its size when it ends.

import { request } from "../api/client.js";
import { classes, h, redraw } from "../lib/dom.js";
import { baseUrl, href } from "../lib/route.js";
import { keepingSelection } from "../lib/selection.js";
import { time } from "../lib/time.js";
import { countOf } from "../lib/words.js";
import { endings } from "../state/ask-endings.js";
import { asks, blockers } from "../state/attention.js";
import { agentsBehind } from "../state/needs.js";
import { isMe } from "../state/viewer.js";
import { copy, iconButton, pill } from "../ui/controls.js";
import { confirmDialog } from "../ui/dialogs.js";
import { icon } from "../ui/icons.js";
import { answerForm, optionLabel, questionText } from "./answer-form.js";
import { howItEnded, mayAnswer, statusText, unsentIn, unsentWords } from "./ask-outcome.js";
import { askReplies } from "./ask-replies.js";

/** @type {WeakMap<Element, () => void>} */
const refreshers = new WeakMap();

function refreshCards() {
  for (const card of document.querySelectorAll(".ask")) refreshers.get(card)?.();
}
endings.listen(refreshCards);
asks.listen(refreshCards);
blockers.listen(refreshCards);
// Another tab has changed a draft, perhaps while this one was asleep.
addEventListener("storage", refreshCards);
document.addEventListener("visibilitychange", refreshCards);

/** For telling whether a message needs redrawing. Its asks do not count, since their cards update themselves. @param {Message} message */
export const withoutAskState = (message) => ({
  ...message,
  blocks: message.blocks.map((block) => (block.__typename === "Ask" ? block.id : block)),
});

/** @param {Ask} first The ask as it was when its message was read. */
export function askCard(first) {
  const [head, body] = [h("div"), h("div", "ask-body")];
  const card = h("div", { "data-key": `ask-${first.id}` }, head, body);
  const listed = () => asks.value.find(({ id }) => id === first.id);
  const latest = () => endings.value.get(first.id) ?? (first.state === "PENDING" ? (listed() ?? first) : first);
  const replies = askReplies(first.id, listed()?.replies ?? []);
  let form = mayAnswer(latest()) ? answerForm(first, replies) : undefined;
  const wasPending = latest().state === "PENDING";

  function refresh() {
    const ask = latest();
    const pending = ask.state === "PENDING";
    const known = listed()?.replies;
    if (known) replies.update(known);
    if (!pending && card.matches(".pending")) {
      form = undefined;
      body.style.minHeight = `${body.offsetHeight}px`;
      // Another ask of the same message must not be pushed down either.
      if (card.nextElementSibling?.matches(".ask")) body.style.maxHeight = body.style.minHeight;
    }
    card.className = classes("ask", ask.state.toLowerCase());
    form?.paint();
    const behind = pending ? agentsBehind(ask.author) : 0;
    redraw(head, [ask.state, ask.mirrorUrl, known?.length, behind], () => heading(ask, known?.length ?? 0, behind));
    keepingSelection(
      () => body.querySelectorAll(".question-text, .option-label, .option-description"),
      () => redraw(body, pending || [ask, unsentIn(ask)], () => form?.element ?? outcome(ask, wasPending)),
    );
  }
  refreshers.set(card, refresh);
  refresh();
  return card;
}

/**
 * One line, whatever it holds, since the options are below it.
 * @param {Ask} ask @param {number} replyCount @param {number} behind How many agents wait on its author.
 */
function heading(ask, replyCount, behind) {
  const pending = ask.state === "PENDING";
  const mayCancel = pending && (isMe(ask.author) || isMe(ask.author.owner));
  const link = (/** @type {string} */ url) => h("a", { href: url, target: "_blank", rel: "noreferrer" }, ask.ref);
  return h(
    "div",
    "ask-head",
    h(
      "span",
      "ask-state",
      icon(ask.state === "ANSWERED" ? "check" : "ask"),
      h(
        "span",
        "clip",
        statusText(ask),
        replyCount > 0 && ` · ${replyCount} ${replyCount > 1 ? "replies" : "reply"}`,
        behind > 0 && ` · blocks ${countOf(behind, "other")}`,
      ),
    ),
    h(
      "span",
      "ask-tools",
      mayCancel && iconButton("close", "Cancel the ask", () => cancel(ask)),
      iconButton("link", "Copy link to the ask", () => copy(`${baseUrl}/${href(`ask/${ask.id}`)}`)),
    ),
    (ask.ref || ask.expiresAt) &&
      h(
        "span",
        "ask-facts",
        ask.ref && pill(h("span", "clip", ask.mirrorUrl ? link(ask.mirrorUrl) : ask.ref)),
        ask.expiresAt && (pending ? pill([icon("clock"), time(ask.expiresAt, "left")], "waiting") : pill("Ended")),
      ),
  );
}

/** An ask that she cannot answer. @param {Ask} ask @param {boolean} allOptions Also those that were not chosen. */
function outcome(ask, allOptions) {
  const ended = ask.state !== "PENDING";
  const unsent = ended ? unsentIn(ask) : [];
  const labels = unsent.flatMap(({ labels }) => labels);
  const questions = ask.questions.map((question) => {
    const { answer } = question;
    const chosen = (/** @type {{key: string}} */ { key }) => answer?.optionKeys.includes(key);
    return h(
      "div",
      "question",
      questionText(question, "div"),
      question.options
        .filter((option) => allOptions || !answer || chosen(option))
        .map((option) => h("div", classes("option", chosen(option) && "chosen"), optionLabel(question, option))),
      answer?.text && h("p", "option chosen plain", answer.text),
    );
  });
  return h(
    "div",
    "questions",
    questions,
    ended &&
      h(
        "div",
        { class: classes("ask-ending", unsent.length > 0 && "overtaken"), role: unsent.length > 0 && "alert" },
        h("p", {}, howItEnded(ask), labels.length > 0 && ` Your choice, “${labels.join(", ")}”, was not sent.`),
        unsent.map(unsentWords),
      ),
  );
}

/** @param {Ask} ask */
function cancel({ id, author }) {
  confirmDialog(
    "Cancel this ask?",
    `${author.displayName} gets no answer, and stops waiting for one.`,
    "Cancel the ask",
    () => request("mutation ($id: ID!) { cancelAsk(askId: $id) { id } }", { id }),
  );
}
