// Writing an ask, which goes out with whatever else is in the composer.

/** @import { PostedAsk } from "../state/posts.js" */
import { h } from "../lib/dom.js";
import { lengthOf } from "../lib/words.js";
import { isMe, viewer } from "../state/viewer.js";
import { formDialog } from "../ui/dialogs.js";
import { checkbox, labelled, select } from "../ui/forms.js";
import { avatar, nameplate } from "../ui/people.js";

const LONGEST_OPTION = 200;
const EXPIRIES = [
  ["0", "Never"],
  ["15", "In 15 minutes"],
  ["60", "In an hour"],
  ["480", "In 8 hours"],
  ["1440", "In a day"],
  ["10080", "In a week"],
];

/** Why it cannot be sent yet, if so. @param {PostedAsk} ask */
export function askProblem({ question, options }) {
  const { maxOptions } = viewer.value;
  if (!question.trim()) return "Write the ask's question.";
  if (options.length > maxOptions) return `An ask takes ${maxOptions} options, and this has ${options.length}.`;
  if (options.some((option) => lengthOf(option) > LONGEST_OPTION))
    return `An option may have up to ${LONGEST_OPTION} characters.`;
  return "";
}

/** @param {PostedAsk} ask @param {Account[]} others Those in the channel. */
function nobodyToAnswer({ to }, others) {
  if (!others.length) return "Nobody else is in this channel to answer. Add a member first.";
  if (!to.length && !others.some(({ kind }) => kind === "USER"))
    return "Choose who may answer: there is no other person here.";
  return "";
}

/**
 * @param {{ask: PostedAsk | undefined, members: Member[], onChange: (ask: PostedAsk | undefined) => void,
 *   send: () => void}} options `onChange` keeps what she types, so that closing the dialog loses nothing.
 */
export function openAskDialog({ ask, members, onChange, send }) {
  const others = members.map(({ account }) => account).filter((one) => !isMe(one) && !one.builtIn);
  const question = h("textarea", { rows: 2, required: true }, ask?.question);
  const options = h("textarea", { rows: 3 }, ask?.options.join("\n"));
  const multiple = checkbox("Several may be chosen", "multiple", ask?.allowMultiple);
  const expiry = select({}, EXPIRIES, String(ask?.minutes ?? 0));
  const rows = others.map((account) => {
    const ticked = ask ? ask.to.includes(account.handle) : others.length === 1;
    return { account, row: checkbox([avatar(account), nameplate(account)], "", ticked) };
  });
  const picker = h(
    "div",
    { class: "picker", role: "group", "aria-label": "Who may answer" },
    rows.length ? rows.map(({ row }) => row) : h("p", "muted", "Nobody else is in this channel."),
  );
  const isTicked = (/** @type {Element} */ label) => Boolean(label.querySelector(":checked"));

  function keep() {
    const written = {
      question: question.value,
      options: [...new Set(options.value.split("\n").map((line) => line.trim()))].filter(Boolean),
      allowMultiple: isTicked(multiple),
      to: rows.filter(({ row }) => isTicked(row)).map(({ account }) => account.handle),
      minutes: Number(expiry.value),
    };
    onChange(written.question.trim() || written.options.length ? written : undefined);
    return written;
  }

  const fields = [
    labelled("Question", question),
    labelled("Options", options, "One on each line. An answer in their own words is always possible."),
    multiple,
    labelled("Who may answer", picker, "With nobody ticked, any person in the channel may. The first answer counts."),
    labelled("Expires", expiry),
  ];
  const dialog = formDialog("Ask a question", fields, "Send", () => {
    const written = keep();
    const problem = askProblem(written) || nobodyToAnswer(written, others);
    if (problem) throw new Error(problem);
    send();
  });
  dialog.addEventListener("input", keep);
}
