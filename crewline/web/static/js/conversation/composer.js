/** @import { Cell } from "../lib/cell.js" */
import { watch } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { channelLabel } from "../state/directory.js";
import { draftOf } from "../state/drafts.js";
import { send } from "../state/outbox.js";
import { iconButton } from "../ui/controls.js";
import { VERBATIM } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/toast.js";
import { longTextNotice } from "./long-text-notice.js";
import { mentionCompletion } from "./mentions.js";
import { quote } from "./message.js";

/** A phone's keyboard has no Shift+Enter, and covers half the page when it opens. */
export const hasKeyboard = matchMedia("(pointer: fine), (pointer: none)").matches;

/** @param {HTMLTextAreaElement} input */
export function sendsOnEnter(input) {
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.defaultPrevented || !hasKeyboard) return;
    event.preventDefault();
    input.form?.requestSubmit();
  });
}

/**
 * @param {{channelId: string, topic: string, topics: Cell<Topic[]>, members: Cell<Member[]>,
 *   onSend: (topic: string) => void, onEditLast: () => void}} options
 * @param {AbortSignal} signal
 */
export function composer({ channelId, topic, topics, members, onSend, onEditLast }, signal) {
  const draft = draftOf(channelId, "message");
  const input = h("textarea", { rows: 1, "aria-label": "Message", placeholder: `Message ${channelLabel(channelId)}` });
  const topicInput = h("input", {
    ...VERBATIM,
    "aria-label": "Topic",
    list: "topic-names",
    value: topic,
    placeholder: "general",
    autocomplete: "off",
  });
  const topicNames = h("datalist", { id: "topic-names" });
  const replying = h("div", "replying");
  const longText = longTextNotice();
  const submit = h("button", { class: "send", "aria-label": "Send", title: "Send" }, icon("send"));
  const element = h(
    "form",
    "composer",
    mentionCompletion(input, members),
    replying,
    input,
    longText.element,
    h(
      "div",
      "composer-foot",
      h(
        "label",
        { class: "topic-field", title: "The topic. Type a new name to start one." },
        icon("chat"),
        topicInput,
        topicNames,
      ),
      h("span", "composer-hint", "Enter to send · Shift+Enter for a new line"),
      submit,
    ),
  );
  /** @type {Message | null} */
  let replyTo = null;

  function changed() {
    submit.disabled = !longText.update(input.value) || !input.value.trim();
    input.style.height = "auto";
    if (input.value) input.style.height = `${input.scrollHeight}px`;
    keep();
  }

  function keep() {
    try {
      draft.write(input.value && { text: input.value, topic: topicInput.value, replyTo: replyTo?.id });
    } catch {
      // The browser's storage holds a few megabytes. A larger paste stays in the box only.
    }
  }

  /** @param {Message | null} message */
  function reply(message) {
    replyTo = message;
    topicInput.disabled = Boolean(message);
    if (message) topicInput.value = message.topic.name;
    const asks = message?.blocks.some((block) => block.__typename === "Ask" && block.state === "PENDING");
    const caution = asks && h("p", "muted", "A reply does not answer the ask.");
    fill(
      replying,
      message && [h("div", "grow", quote(message), caution), iconButton("close", "Stop replying", () => reply(null))],
    );
    keep();
    input.focus();
  }

  /** Restores the saved draft, with its topic and the message that it replies to. @param {Message[]} shown @param {boolean} inOneTopic */
  function begin(shown, inOneTopic) {
    const kept = draft.read();
    if (kept && !inOneTopic) topicInput.value = kept.topic;
    const answered = shown.find(({ id }) => id === kept?.replyTo);
    if (answered) reply(answered);
    restore(kept?.text ?? "");
  }

  /** Puts text back into the box, after what is there. @param {string} text */
  function restore(text) {
    input.value = [input.value, text].filter(Boolean).join("\n");
    changed();
    if (hasKeyboard) input.focus();
  }

  sendsOnEnter(input);
  input.oninput = changed;
  topicInput.oninput = keep;
  input.addEventListener("keydown", (event) => {
    if (event.defaultPrevented) return;
    if (event.key === "Escape") reply(null);
    if (event.key === "ArrowUp" && !input.value) {
      event.preventDefault();
      onEditLast();
    }
  });
  element.onsubmit = (event) => {
    event.preventDefault();
    if (submit.disabled) return;
    const name = topicInput.value.trim() || topicInput.placeholder;
    const destination = replyTo ? { replyTo: replyTo.id } : { topic: name };
    try {
      send({ channelId, text: input.value, documentName: longText.documentName(), ...destination });
    } catch {
      return toast("Not sent: this browser's storage is full. Discard unsent messages or drafts first.", "failed");
    }
    input.value = "";
    changed();
    reply(null);
    onSend(name);
  };
  watch(
    [topics],
    () =>
      fill(
        topicNames,
        topics.value.map(({ name }) => h("option", { value: name })),
      ),
    signal,
  );
  return { element, reply, restore, begin };
}
