import { request } from "../api/client.js";
import { classes, h } from "../lib/dom.js";
import { baseUrl, href } from "../lib/route.js";
import { time } from "../lib/time.js";
import { namesOf } from "../lib/words.js";
import { asks } from "../state/attention.js";
import { draftOf } from "../state/drafts.js";
import { isMe } from "../state/viewer.js";
import { button, copy, iconButton, pill } from "../ui/controls.js";
import { confirmDialog } from "../ui/dialogs.js";
import { icon } from "../ui/icons.js";
import { reasonOf, toast } from "../ui/toast.js";

const RESPOND = "mutation ($id: ID!, $answers: [AnswerInput!]!) { respondToAsk(askId: $id, answers: $answers) { id } }";

/** @typedef {{questionKey: string, optionKeys: string[], text: string}} Draft */

/** @param {Ask} ask */
const mayAnswer = ({ id, state }) => state === "PENDING" && asks.value.some((ask) => ask.id === id);

/** What a message's cards depend on, beside the message. @param {Message} message */
export const answerableIn = ({ blocks }) => blocks.map((block) => block.__typename === "Ask" && mayAnswer(block));

/** @param {Ask} ask */
export function askCard(ask) {
  const pending = ask.state === "PENDING";
  const mayCancel = pending && (isMe(ask.author) || isMe(ask.author.owner));
  return h(
    "div",
    classes("ask", ask.state.toLowerCase()),
    h(
      "div",
      "ask-head",
      h("span", "ask-state", icon(ask.state === "ANSWERED" ? "check" : "ask"), standing(ask)),
      ask.ref &&
        pill(ask.mirrorUrl ? h("a", { href: ask.mirrorUrl, target: "_blank", rel: "noreferrer" }, ask.ref) : ask.ref),
      pending && ask.expiresAt && pill([icon("clock"), time(ask.expiresAt, "left")], "waiting"),
      h(
        "span",
        "ask-tools",
        iconButton("link", "Copy link to the ask", () => copy(`${baseUrl}/${href(`ask/${ask.id}`)}`)),
        mayCancel && iconButton("close", "Cancel the ask", () => cancel(ask)),
      ),
    ),
    mayAnswer(ask) ? answerForm(ask) : [ask.questions.map(outcome), tooLate(ask)],
  );
}

/** What the viewer had typed when the ask ended without it. @param {Ask} ask */
function tooLate({ id, channelId, state, answeredBy }) {
  /** @type {Draft[]} */
  const answers = (state !== "PENDING" && !isMe(answeredBy) && draftOf(channelId, id).read()) || [];
  return answers.map(({ text }) => text && h("p", "remark", `You had written, but not sent: ${text}`));
}

/** @param {Ask} ask */
function standing(ask) {
  if (ask.state === "ANSWERED") return `Answered by ${ask.answeredBy?.displayName}`;
  if (ask.state === "CANCELLED") return "Cancelled";
  if (ask.state === "EXPIRED") return "Expired with no answer";
  return mayAnswer(ask) ? "Needs your answer" : `Waiting for ${namesOf(ask.to) || "an answer"}`;
}

/** @param {Question} question @param {Question["options"][number]} option */
const optionLabel = (question, { key, label, description }) => [
  h("span", classes("tick", question.allowMultiple && "square"), icon("check")),
  h(
    "span",
    "grow",
    h("span", "option-label", label, key === question.recommended && pill("Recommended", "accent")),
    description && h("span", "option-description", description),
  ),
];

/** @param {Question} question */
function outcome(question) {
  const { answer } = question;
  const shown = question.options.filter(({ key }) => !answer || answer.optionKeys.includes(key));
  return h(
    "div",
    "question",
    h("p", "question-text", question.text),
    shown.map((option) => h("div", classes("option", answer && "chosen"), optionLabel(question, option))),
    answer?.text && h("p", "option chosen plain", answer.text),
  );
}

/** @param {Ask} ask */
function answerForm(ask) {
  const kept = draftOf(ask.channelId, ask.id);
  /** @type {Draft[]} */
  const answers = kept.read() ?? ask.questions.map(({ key }) => ({ questionKey: key, optionKeys: [], text: "" }));
  const oneTap = ask.questions.length === 1 && !ask.questions[0].allowMultiple;
  const problem = h("p", { class: "problem", role: "alert" });
  const submit = h("button", classes("button", !oneTap && "primary"), oneTap ? "Send" : "Send answers");
  /** @type {(() => void)[]} */
  const painters = [];
  const paint = () => painters.forEach((painter) => painter());

  /** @param {Question} question @param {number} index */
  function questionFields(question, index) {
    const draft = answers[index];
    const options = question.options.map((option) => {
      const chosen = () => draft.optionKeys.includes(option.key);
      function choose() {
        const others = question.allowMultiple ? draft.optionKeys.filter((key) => key !== option.key) : [];
        draft.optionKeys = chosen() && !oneTap ? others : [...others, option.key];
        if (!oneTap) kept.write(answers);
        paint();
        if (oneTap) element.requestSubmit();
      }
      const control = button(optionLabel(question, option), choose, "option");
      painters.push(() => control.setAttribute("aria-pressed", String(chosen())));
      return control;
    });
    const text = h("input", {
      "aria-label": "Your own answer",
      placeholder: options.length ? "Or write your own" : "Your answer",
      value: draft.text,
      oninput() {
        draft.text = text.value;
        kept.write(answers);
      },
    });
    return h(
      "fieldset",
      "question",
      h("legend", "question-text", question.text),
      options,
      h("div", "inline", text, oneTap && submit),
    );
  }

  const fields = h("fieldset", "questions", ask.questions.map(questionFields), !oneTap && h("div", "buttons", submit));
  const element = h("form", {}, fields, problem);
  element.onsubmit = async (event) => {
    event.preventDefault();
    const given = answers.map((draft) => ({ ...draft, text: draft.text.trim() || null }));
    if (given.some(({ optionKeys, text }) => !optionKeys.length && !text)) {
      problem.textContent = given.length > 1 ? "Answer every question first." : "Choose an option or write an answer.";
      return;
    }
    problem.textContent = "";
    fields.disabled = true;
    try {
      await request(RESPOND, { id: ask.id, answers: given });
      kept.write(null);
      toast(`Answer sent to ${ask.author.displayName}`);
      asks.invalidate();
    } catch (error) {
      problem.textContent = reasonOf(error);
      fields.disabled = false;
      if (oneTap) answers[0].optionKeys = [];
      paint();
    }
  };
  paint();
  return element;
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
