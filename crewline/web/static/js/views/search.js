import { withoutAskState } from "../conversation/ask-card.js";
import { messageBody, messageHeader } from "../conversation/message.js";
import { h, redraw } from "../lib/dom.js";
import { go, href, isReturn, replaceRoute } from "../lib/route.js";
import { debounced } from "../lib/time.js";
import { countOf } from "../lib/words.js";
import { accounts, channels, channelLabel } from "../state/directory.js";
import { results, search, showMore } from "../state/search-results.js";
import { button, emptyState } from "../ui/controls.js";
import { select, valuesOf } from "../ui/forms.js";
import { columnPage, goneCard } from "../ui/page.js";
import { steadyList } from "../ui/steady-list.js";
import { scrollTo } from "../ui/tap-guard.js";
import { errorMessage } from "../ui/toast.js";

/** The hit at the top of the screen, and how far down it was. */
let place = { id: "", top: 0 };

/** @type {View} */
export async function searchView(page, { query }, signal) {
  /** @param {string} name @param {string} label @param {string[][]} options */
  const among = (name, label, options) => select({ name, "aria-label": label }, options, query.get(name));
  /** @param {string} name @param {string} label */
  const day = (name, label) => h("label", {}, label, h("input", { type: "date", name, value: query.get(name) }));
  const input = h("input", {
    type: "search",
    name: "q",
    "aria-label": "Search messages",
    placeholder: "Search messages",
    value: query.get("q"),
  });
  const joined = channels.value.filter((channel) => channel.joined);
  const form = h(
    "form",
    { class: "filters search", role: "search" },
    input,
    among("in", "Channel", [["", "Anywhere"], ...joined.map(({ id }) => [id, channelLabel(id)])]),
    among("from", "Author", [
      ["", "Anyone"],
      ...accounts.value.filter(({ builtIn }) => !builtIn).map(({ handle }) => [handle, handle]),
    ]),
    among("order", "Order", [
      ["", "Newest"],
      ["RELEVANCE", "Best match"],
    ]),
    day("since", "From"),
    day("until", "To"),
  );
  const status = h("p", { class: "muted", role: "status" });
  const scroller = h("div", "scroller");
  const list = steadyList(
    scroller,
    {
      draw: (/** @type {{id: string, found?: SearchHit}} */ { found }) =>
        found ? hit(found) : goneCard("No longer found."),
      dependsOn: ({ found }) => (found ? [found.highlights, withoutAskState(found.message)] : "gone"),
      whenGone: ({ id }) => ({ id }),
    },
    signal,
  );
  const foot = h("div");
  const slots = () => /** @type {HTMLElement[]} */ ([...list.element.children]);

  function draw() {
    const shown = results.value;
    list.show((shown?.hits ?? []).map((found) => ({ id: found.message.id, found })));
    const total = shown && countOf(shown.total, "result");
    if (status.textContent !== total) status.textContent = total;
    const advice =
      'All words must match. You can also write "an exact phrase", this or that, and -unwanted. With an author or a date, no words are needed.';
    redraw(foot, shown && [shown.terms, shown.next, !shown.hits.length], () =>
      h(
        "div",
        "cards",
        !shown && emptyState("search", "Search messages, files, questions and answers", advice),
        shown?.hits.length === 0 && emptyState("search", "No message matches", "Try fewer words, or fewer filters."),
        shown?.next && button("Show more", () => showMore(results.value ?? shown).then(list.tidy)),
      ),
    );
  }

  function searchAsTyped() {
    const terms = valuesOf(form);
    replaceRoute("search", terms);
    search(terms).then(list.tidy, (error) => (status.textContent = errorMessage(error)));
  }

  function notePlace() {
    const { top } = scroller.getBoundingClientRect();
    const slot = slots().find((one) => one.getBoundingClientRect().bottom > top);
    place = { id: slot?.dataset.key ?? "", top: slot?.getBoundingClientRect().top ?? 0 };
  }

  function returnToPlace() {
    const slot = slots().find(({ dataset }) => dataset.key === place.id);
    if (slot) scrollTo(scroller, slot.getBoundingClientRect().top - place.top);
  }

  form.oninput = debounced(searchAsTyped, signal);
  form.onsubmit = (event) => {
    event.preventDefault();
    searchAsTyped();
  };
  // With several fields, Enter submits a form only if it has a button.
  form.append(h("button", { hidden: true }, "Search"));
  scroller.onscroll = notePlace;
  results.listen(draw, signal);
  columnPage(page, signal, { title: "Search", actions: list.tidyButton, scroller }, form, status, list.element, foot);
  if (isReturn() && results.value && href("search", results.value.terms) === href("search", valuesOf(form))) {
    draw();
    return returnToPlace();
  }
  place = { id: "", top: 0 };
  results.value = null;
  searchAsTyped();
  input.focus();
}

/** @param {SearchHit} found */
function hit({ highlights, message }) {
  const card = h("article", "card hit", messageHeader(message), messageBody(message, { highlights }));
  card.onclick = ({ target }) => {
    const inControl = target instanceof Element && target.closest("a, button, form, details, .document.open");
    if (!inControl && getSelection()?.isCollapsed) go(`message/${message.id}`);
  };
  return card;
}
