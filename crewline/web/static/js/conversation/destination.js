// Where the composer's message will go: the topic in its field, or that of the message being answered.

/** @import { Cell } from "../lib/cell.js" */
import { onMessage } from "../api/live.js";
import { watch } from "../lib/cell.js";
import { fill, h, redraw } from "../lib/dom.js";
import { DEFAULT_TOPIC, FollowedTopic, nameOrDefault } from "../state/topics.js";
import { button, iconButton } from "../ui/controls.js";
import { VERBATIM } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { quote } from "./message.js";
import { unarchiveTopic } from "./topic-dialogs.js";

/**
 * @param {{channelId: string, topics: Cell<Topic[]>, onChange: () => void, onDone: () => void}} options
 *   `onDone` is called when she has finished choosing.
 * @param {AbortSignal} signal
 */
export function destination({ channelId, topics, onChange, onDone }, signal) {
  // A reply's topic is kept apart, so that hers is still there when she stops replying.
  const [chosen, ofReply] = [1, 2].map(() => new FollowedTopic(channelId, topics, signal));
  /** @type {Message | null} */
  let replyTo = null;
  const current = () => (replyTo ? ofReply : chosen);

  const input = h("input", {
    ...VERBATIM,
    "aria-label": "Topic",
    list: "topic-names",
    placeholder: DEFAULT_TOPIC,
    autocomplete: "off",
    enterkeyhint: "next",
  });
  const names = h("datalist", { id: "topic-names" });
  const mark = h("span", "topic-mark");
  const field = h(
    "label",
    { class: "topic-field", title: "The topic. Type a new name to start one." },
    mark,
    input,
    names,
  );
  const replying = h("div", "replying");
  const archivedNotice = h("div", { class: "composer-note", role: "status" });

  function draw() {
    const { id, name, archived } = current().value;
    if (input.value !== name) input.value = name;
    input.disabled = Boolean(replyTo);
    field.classList.toggle("archived", archived);
    fill(mark, icon(archived ? "archive" : "chat"));
    redraw(archivedNotice, [id, name, archived], () =>
      id && archived
        ? h(
            "p",
            "notice warning",
            h("span", "grow", `“${nameOrDefault(name)}” is archived. Choose another topic, or bring it back.`),
            button("Bring back", () => unarchiveTopic(id).then(onDone)),
          )
        : h("span"),
    );
  }

  function changed() {
    draw();
    onChange();
  }

  /** @param {Message | null} message */
  function reply(message) {
    replyTo = message;
    const asks = message?.blocks.some((block) => block.__typename === "Ask" && block.state === "PENDING");
    const caution = asks && h("p", "muted", "A reply does not answer the ask.");
    function stop() {
      reply(null);
      onDone();
    }
    fill(replying, message && [h("div", "grow", quote(message), caution), iconButton("close", "Stop replying", stop)]);
    if (message) ofReply.choose(message.topic);
    else changed();
  }

  /** After a reply is sent, she goes on in its topic. */
  function endReply() {
    if (replyTo) chosen.choose(ofReply.value);
    reply(null);
  }

  input.oninput = () => chosen.choose({ name: input.value });
  input.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    onDone();
  };
  for (const topic of [chosen, ofReply]) topic.listen(changed, signal);
  // The message that she answers may be moved, edited or deleted meanwhile.
  onMessage((message) => message.id === replyTo?.id && reply(message), signal);
  const option = (/** @type {Topic} */ { name }) => h("option", { value: name });
  watch([topics], () => fill(names, topics.value.map(option)), signal);
  draw();
  return { field, replying, archivedNotice, chosen, current, reply, endReply, replyTo: () => replyTo?.id };
}
