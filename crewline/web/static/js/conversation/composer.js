// The box in which she writes a message, with its files and its ask.

/** @import { Cell } from "../lib/cell.js" */
/** @import { MessageDraft } from "../state/message-drafts.js" */
/** @import { Post, PostedAsk } from "../state/posts.js" */
/** @import { FollowedTopic } from "../state/topics.js" */
import { request } from "../api/client.js";
import { h, redraw } from "../lib/dom.js";
import { channelLabel } from "../state/directory.js";
import { draftOf, onDraftElsewhere } from "../state/drafts.js";
import { holdsDraft, joinDrafts, placeOf } from "../state/message-drafts.js";
import { send } from "../state/outbox.js";
import { nameOrDefault } from "../state/topics.js";
import { listUpload, moveUploads, transfers } from "../state/uploads.js";
import { button, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { showError } from "../ui/toast.js";
import { askProblem, openAskDialog } from "./ask-dialog.js";
import { destination } from "./destination.js";
import { fileTray } from "./file-tray.js";
import { longTextNotice } from "./long-text-notice.js";
import { mentionCompletion } from "./mentions.js";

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
 * @param {{channelId: string, viewed: FollowedTopic | null, topics: Cell<Topic[]>, members: Cell<Member[]>,
 *   shown: Cell<Message[]>, onSend: (topic: string) => void, onEditLast: () => void}} options `viewed` is null for all topics.
 * @param {AbortSignal} signal
 */
export function composer({ channelId, viewed, topics, members, shown, onSend, onEditLast }, signal) {
  let place = placeOf(viewed?.value);
  /** @type {PostedAsk | undefined} */
  let ask;
  /** Until the saved draft is in the box, saving would erase it. */
  let begun = false;
  let kept = "null";

  const input = h("textarea", { rows: 1, "aria-label": "Message", placeholder: `Message ${channelLabel(channelId)}` });
  const to = destination({ channelId, topics, onChange: changed, onDone: () => input.focus() }, signal);
  const tray = fileTray({ channelId, place: () => place, input }, signal);
  const longText = longTextNotice();
  const askRow = h("div", "ask-to-send");
  const unsaved = h(
    "p",
    { class: "composer-note problem", hidden: true },
    "This browser has no room to keep this draft. It is lost if you leave before sending it.",
  );
  const submit = h("button", { class: "send", "aria-label": "Send", title: "Send" }, icon("send"));
  const element = h(
    "form",
    "composer",
    mentionCompletion(input, members),
    to.archivedNotice,
    to.replying,
    input,
    longText.element,
    unsaved,
    tray.element,
    askRow,
    h(
      "div",
      "composer-foot",
      to.field,
      h("span", "composer-hint", "Enter to send · Shift+Enter for a new line"),
      tray.controls,
      iconButton("ask", "Ask a question", editAsk),
      submit,
    ),
  );

  /** Draws all that depends on the message. Gives its files, and what keeps it from being sent. */
  function draw() {
    const { files, obstacle } = tray.draw();
    const isEmpty = !input.value.trim() && !ask && !files.length && !obstacle;
    const tooLong = !longText.update(input.value) && "The text is too long to send.";
    const archived = to.current().value.archived && "The topic is archived. Choose another, or bring it back.";
    // While she only reads, someone else's archiving must not move the messages.
    to.archivedNotice.hidden = !archived || isEmpty;
    submit.disabled = isEmpty || Boolean(tooLong || archived || obstacle);
    redraw(askRow, ask?.question ?? null, () =>
      h(
        "div",
        { hidden: !ask },
        ask && [
          icon("ask"),
          button(ask.question.trim() || "An ask without a question", editAsk, "text-button clip grow"),
          iconButton("close", "Remove the ask", () => setAsk(undefined)),
        ],
      ),
    );
    return { files, isEmpty, obstacle: tooLong || archived || obstacle };
  }

  function changed() {
    draw();
    input.style.height = "auto";
    if (input.value) input.style.height = `${input.scrollHeight}px`;
    if (begun) keep();
  }

  function keep() {
    const { id: topicId, name: topic } = to.chosen.value;
    const draft = { text: input.value, topic, topicId, replyTo: to.replyTo(), ask };
    // Files that another tab has added are not a draft of this one's.
    const hasOwnFiles = tray.element.childElementCount && (kept !== "null" || !draftOf(channelId, place).read());
    const isEmpty = !input.value && !ask && !hasOwnFiles;
    const state = JSON.stringify(isEmpty ? null : [place, draft]);
    try {
      // A tab in which nothing has changed must not overwrite what she writes in another.
      if (state !== kept) draftOf(channelId, place).write(!isEmpty && draft);
      kept = state;
      unsaved.hidden = true;
    } catch {
      unsaved.hidden = false;
    }
  }

  /** @param {PostedAsk | undefined} written */
  function setAsk(written) {
    ask = written;
    changed();
  }

  function editAsk() {
    openAskDialog({ ask, members: members.value, onChange: setAsk, send: post });
  }

  /** Adds to what is in the box. @param {MessageDraft} draft */
  function add(draft) {
    ({ text: input.value, ask } = joinDrafts({ text: input.value, ask }, draft));
    changed();
  }

  /** Puts a draft into the box. It goes where it was going, unless she has begun another. @param {MessageDraft} draft */
  async function resume(draft) {
    const wasEmpty = !input.value && !ask;
    add(draft);
    if (hasKeyboard) input.focus();
    if (!wasEmpty) return;
    if (draft.topic !== undefined) to.chosen.choose({ id: draft.topicId, name: draft.topic });
    if (!draft.replyTo) return;
    const id = draft.replyTo;
    const message =
      shown.value.find((one) => one.id === id) ??
      (await request("query ($id: ID!) { message(id: $id) { ...Message } }", { id })).message;
    if (message && !signal.aborted && !to.replyTo() && (input.value || ask)) to.reply(message);
  }

  /** @param {{id?: string | null, name: string}} topic Where to write, if no draft says otherwise. */
  async function begin(topic) {
    const saved = draftOf(channelId, place).read();
    to.chosen.choose(topic);
    await resume(saved ?? { text: "" }).catch(showError);
    begun = !signal.aborted;
    changed();
  }

  /** Takes back a message that was not sent. @param {Post} unsent */
  function restore(unsent) {
    for (const file of unsent.files ?? []) listUpload(channelId, place, file);
    resume(unsent).catch(showError);
  }

  /** @param {Message} message */
  function reply(message) {
    to.reply(message);
    input.focus();
  }

  /** Throws if it cannot be sent, and then leaves all in the box. */
  function post() {
    const { files, isEmpty, obstacle } = draw();
    if (isEmpty) return;
    const problem = obstacle || (ask && askProblem(ask));
    if (problem) throw new Error(problem);
    const { value, settled } = to.current();
    const topic = nameOrDefault(value.name);
    const content = { text: input.value, documentName: longText.documentName(), files, ask };
    try {
      send({ channelId, topic, topicId: value.id, replyTo: to.replyTo(), ...content }, settled);
    } catch {
      throw new Error("Not sent: this browser's storage is full. Discard unsent messages or drafts first.");
    }
    input.value = "";
    ask = undefined;
    tray.clear();
    to.endReply();
    onSend(topic);
  }

  /** What she has sent from another tab must not wait here to go again. @param {string} what @param {MessageDraft | false} gone */
  function followOtherTab(what, gone) {
    if (what !== place || !gone || kept === "null" || !holdsDraft(gone, { text: input.value, ask })) return draw();
    [input.value, ask, kept] = ["", undefined, "null"];
    to.reply(null);
  }

  sendsOnEnter(input);
  input.oninput = () => {
    begun = true;
    changed();
  };
  input.addEventListener("keydown", (event) => {
    if (event.defaultPrevented) return;
    if (event.key === "Escape") to.reply(null);
    if (event.key === "ArrowUp" && !input.value) {
      event.preventDefault();
      onEditLast();
    }
  });
  element.onsubmit = (event) => {
    event.preventDefault();
    try {
      post();
    } catch (error) {
      showError(error);
    }
  };
  transfers.listen(changed, signal);
  onDraftElsewhere(channelId, followOtherTab, signal);
  // The topic on the screen was merged or first used: its draft joins that topic's.
  viewed?.listen(() => {
    const before = place;
    place = placeOf(viewed.value);
    if (place === before) return;
    moveUploads(channelId, before, place);
    draftOf(channelId, before).write(null);
    add(draftOf(channelId, place).read() ?? { text: "" });
  }, signal);
  return { element, reply, restore, begin };
}
