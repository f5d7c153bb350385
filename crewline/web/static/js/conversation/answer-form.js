/** @import { Draft } from "./ask-outcome.js" */
/** @import { askReplies } from "./ask-replies.js" */
import { request } from "../api/client.js";
import { classes, h, redraw } from "../lib/dom.js";
import { lookUpEnding, noteEnding } from "../state/ask-endings.js";
import { asks } from "../state/attention.js";
import { draftOf } from "../state/drafts.js";
import { button, pill } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { errorMessage, toast } from "../ui/toast.js";
import { unfoldContext, whyUnseen } from "./ask-context.js";
import { sendsOnEnter } from "./composer.js";
import { markdown } from "./markdown.js";

const RESPOND = `mutation ($id: ID!, $answers: [AnswerInput!]!) {
  respondToAsk(askId: $id, answers: $answers) { ...Ask } }`;

/** @param {Pick<Question, "html">} question @param {"legend" | "div"} tag */
export const questionText = ({ html }, tag) => h(tag, "question-text", [...markdown(html).childNodes]);

/** @param {Question} question @param {Question["options"][number]} option */
export const optionLabel = (question, { key, label, description }) => [
  h("span", classes("tick", question.allowMultiple && "square"), icon("check")),
  h(
    "span",
    "grow",
    h("span", "option-label", label, key === question.recommended && pill("Recommended", "accent")),
    description && h("span", "option-description", description),
  ),
];

/**
 * The stored draft is the form's only state, so all her tabs fill in the same answer.
 * @param {Ask} ask @param {ReturnType<typeof askReplies>} replies
 * @returns {{element: HTMLElement, paint: () => void}} `paint` shows the draft as it is now.
 */
export function answerForm(ask, replies) {
  const kept = draftOf(ask.channelId, ask.id);
  const oneTap = ask.questions.length === 1 && !ask.questions[0].allowMultiple;
  const finality =
    oneTap && ask.questions[0].options.length
      ? "One tap on an option sends it, with what you wrote. An answer is final."
      : "Once it is sent, an answer is final.";
  const foot = h("p", { class: "ask-foot", "aria-live": "polite" }, finality);
  const readReplies = button("", revealReplies, "button read-replies");
  const readContext = button("Read the rest first", () => unfoldContext(element), "button read-context");
  const submit = h("button", classes("button", !oneTap && "primary"), oneTap ? "Send" : "Send answers");
  /** @type {((drafts: Draft[]) => void)[]} */
  const painters = [];

  /** @returns {Draft[]} */
  const read = () => kept.read() ?? ask.questions.map(({ key }) => ({ questionKey: key, optionKeys: [], text: "" }));

  function paint() {
    for (const painter of painters) painter(read());
    const newest = replies.unread().at(-1);
    [foot.hidden, readReplies.hidden] = [Boolean(newest), !newest];
    const label = newest ? `Read @${newest.author.handle}'s reply first` : "";
    redraw(readReplies, label, () => h("span", "clip", label));
  }

  function revealReplies() {
    replies.reveal();
    paint();
  }

  /** @param {number} index @param {Partial<Draft>} change */
  function edit(index, change) {
    kept.write(read().map((draft, at) => (at === index ? { ...draft, ...change } : draft)));
    paint();
  }

  /** @param {string} text @param {boolean} failed */
  function tell(text, failed) {
    foot.textContent = text;
    foot.classList.toggle("problem", failed);
  }

  /** @param {Question} question @param {number} index */
  function questionFields(question, index) {
    const options = question.options.map((option) => {
      function choose() {
        const { optionKeys } = read()[index];
        const others = question.allowMultiple ? optionKeys.filter((key) => key !== option.key) : [];
        edit(index, { optionKeys: optionKeys.includes(option.key) && !oneTap ? others : [...others, option.key] });
        if (oneTap) element.requestSubmit();
      }
      const control = button(optionLabel(question, option), choose, "option");
      painters.push((drafts) => (control.ariaPressed = String(drafts[index].optionKeys.includes(option.key))));
      return control;
    });
    const text = h("textarea", {
      rows: 1,
      "aria-label": "Your own answer",
      placeholder: options.length ? "Or write your own" : "Your answer",
      oninput: () => edit(index, { text: text.value }),
    });
    sendsOnEnter(text);
    // The style sheet sizes the field by an unseen copy of its text.
    const growing = h("div", "growing", text);
    painters.push((drafts) => {
      if (text.value !== drafts[index].text) text.value = drafts[index].text;
      growing.dataset.text = text.value;
    });
    return h(
      "fieldset",
      "question",
      questionText(question, "legend"),
      options,
      h("div", "inline", growing, oneTap && submit),
    );
  }

  /** @param {SubmitEvent} event */
  async function send(event) {
    event.preventDefault();
    const unseen = replies.unread().length ? "A reply has come since: read it, then answer." : whyUnseen(element);
    if (unseen) {
      if (oneTap) edit(0, { optionKeys: [] });
      return toast(`Not sent. ${unseen}`, "failed");
    }
    /** @type {(draft: Draft) => Schema.AnswerInput} */
    const answerOf = ({ questionKey, optionKeys, text }) => ({ questionKey, optionKeys, text: text.trim() || null });
    const answers = read().map(answerOf);
    if (answers.some(({ optionKeys, text }) => !optionKeys?.length && !text)) {
      return tell(answers.length > 1 ? "Answer every question first." : "Choose an option or write an answer.", true);
    }
    tell("Sending…", false);
    fields.disabled = true;
    try {
      const { respondToAsk } = await request(RESPOND, { id: ask.id, answers });
      kept.write(null);
      noteEnding(ask.id, respondToAsk);
      toast(`Answer sent to ${ask.author.displayName}`);
    } catch (error) {
      // If it has ended meanwhile, its card takes this form's place, and says how.
      await lookUpEnding(ask.id).catch(() => {});
      if (!element.isConnected) return;
      tell(`Not sent. ${errorMessage(error)}`, true);
      fields.disabled = false;
      // Unselect the option, or it would be sent along with a typed answer on the next try.
      if (oneTap) edit(0, { optionKeys: [] });
    } finally {
      asks.invalidate();
    }
  }

  const fields = h("fieldset", "questions", ask.questions.map(questionFields), !oneTap && h("div", "buttons", submit));
  /** @type {HTMLFormElement} */
  const element = h("form", { onsubmit: send }, replies.element, fields, foot, readReplies, readContext);
  paint();
  return { element, paint };
}
