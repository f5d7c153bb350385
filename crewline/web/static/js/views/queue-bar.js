// The bar under a long Needs me, and its keys: what the queue holds, and the way to its next card.

/** @import { Section } from "./need-rows.js" */
import { h, redraw, topDialog } from "../lib/dom.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";

/** A queue of up to so many cards needs no bar. */
const SHORT_QUEUE = 5;
/** The space above a card that is brought to the top. */
const MARGIN = 10;

/** @param {HTMLElement} scroller @param {() => void} tidy Puts its list in order. @param {AbortSignal} signal */
export function queueBar(scroller, tidy, signal) {
  const jumps = h("div", "grow");
  const next = button(["Next", icon("down")], () => step(1), "button", { title: "The next card (J)" });
  const element = h("nav", { class: "queue-bar", "aria-label": "Queue", hidden: true }, jumps, next);
  const slots = () => /** @type {HTMLElement[]} */ ([...scroller.querySelectorAll(".slot")]);
  const offsetOf = (/** @type {Element} */ slot) =>
    slot.getBoundingClientRect().top - scroller.getBoundingClientRect().top - MARGIN;
  const isOpen = (/** @type {Element} */ slot) =>
    slot.querySelector(".card") && (slot.querySelector(".ask.pending") || !slot.querySelector(".ask"));
  const isInView = (/** @type {Element} */ slot) =>
    offsetOf(slot) > -slot.clientHeight && offsetOf(slot) < scroller.clientHeight;

  /** The slot takes the focus and not its card, which gets it whenever a field in it is redrawn. @param {HTMLElement} slot */
  function goTo(slot) {
    scroller.scrollBy(0, offsetOf(slot));
    slot.tabIndex = -1;
    slot.focus({ preventScroll: true });
    slot.onblur = () => slot.removeAttribute("tabindex");
  }

  /** Goes on from the card that has the focus, or else from the top of the screen. @param {1 | -1} direction */
  function step(direction) {
    const focused = slots().find((slot) => slot === document.activeElement && isInView(slot));
    const from = focused ? offsetOf(focused) : 0;
    const open = slots().filter(isOpen);
    const ahead = open.filter((slot) => direction * (offsetOf(slot) - from) > 1);
    const target = direction > 0 ? (ahead[0] ?? open[0]) : ahead.at(-1);
    if (target) goTo(target);
  }

  /** @param {string} title A section's. */
  function jumpTo(title) {
    tidy();
    const heading = slots().find(({ dataset }) => dataset.key === title);
    if (heading) goTo(heading);
  }

  /** Only an option that is on the screen, of the card that she went to. @param {number} index */
  function choose(index) {
    const slot = slots().find((one) => one === document.activeElement);
    if (slot?.querySelectorAll("fieldset.question").length !== 1) return;
    const option = /** @type {HTMLElement | undefined} */ (slot.querySelectorAll("button.option")[index]);
    if (!option || option.ariaDisabled) return;
    const { x, y, width, height } = option.getBoundingClientRect();
    if (option.contains(document.elementFromPoint(x + width / 2, y + height / 2))) option.click();
    else option.scrollIntoView({ block: "center" });
  }

  /** @param {KeyboardEvent} event */
  function onKey({ key, target, repeat, ctrlKey, metaKey, altKey }) {
    const typing = target instanceof Element && target.closest("input, textarea, select");
    if (typing || ctrlKey || metaKey || altKey || topDialog()) return;
    if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
    else if (/^[1-9]$/.test(key) && !repeat) choose(Number(key) - 1);
  }
  addEventListener("keydown", onKey, { signal });
  // Next goes on from the focused card, so it must not take the focus itself.
  next.onmousedown = (event) => event.preventDefault();

  return {
    element,
    /** @param {Section[]} sections */
    show(sections) {
      const parts = sections.map(({ title, label, rows }) => ({ title, label, count: rows.length }));
      // Once there it stays, or a tap on Next would land on the card that it uncovers.
      if (parts.reduce((sum, { count }) => sum + count, 0) > SHORT_QUEUE) element.hidden = false;
      redraw(jumps, parts, () =>
        h(
          "div",
          "queue-jumps",
          parts.map(({ title, label, count }) =>
            button([h("strong", {}, String(count)), ` ${label}`], () => jumpTo(title), "queue-jump"),
          ),
        ),
      );
    },
  };
}
