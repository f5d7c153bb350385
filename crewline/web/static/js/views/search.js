import { request } from "../api/client.js";
import { onEvent, onMessage } from "../api/live.js";
import { withoutAskState } from "../conversation/ask-card.js";
import { messageBody, messageHeader } from "../conversation/message.js";
import { fill, h } from "../lib/dom.js";
import { go, replaceRoute } from "../lib/route.js";
import { debounced } from "../lib/time.js";
import { countOf } from "../lib/words.js";
import { accounts, channels, channelLabel } from "../state/directory.js";
import { button, emptyState } from "../ui/controls.js";
import { select, valuesOf } from "../ui/forms.js";
import { columnPage, goneCard } from "../ui/page.js";
import { steadyList } from "../ui/steady-list.js";
import { errorMessage } from "../ui/toast.js";

const SEARCH = `query ($q: String!, $in: ID, $from: String, $order: SearchOrder! = NEWEST, $after: String) {
  searchMessages(query: $q, channelId: $in, author: $from, order: $order, after: $after) {
    totalCount pageInfo { ...NextPage } nodes { ...SearchHit } } }`;

/** @type {View} */
export async function searchView(page, { query }, signal) {
  /** @param {string} name @param {string} label @param {string[][]} options */
  const among = (name, label, options) => select({ name, "aria-label": label }, options, query.get(name));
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
    among("in", "Channel", [["", "Any channel"], ...joined.map(({ id }) => [id, channelLabel(id)])]),
    among("from", "Author", [
      ["", "Anyone"],
      ...accounts.value.filter(({ builtIn }) => !builtIn).map(({ handle }) => [handle, handle]),
    ]),
    among("order", "Order", [
      ["", "Newest"],
      ["RELEVANCE", "Best match"],
    ]),
  );
  const status = h("p", { class: "muted", role: "status" });
  const scroller = h("div", "scroller");
  const results = steadyList(
    scroller,
    {
      draw: (/** @type {{id: string, found?: SearchHit}} */ { found }) =>
        found ? hit(found) : goneCard("No longer found."),
      dependsOn: ({ found }) => (found ? [found.highlights, withoutAskState(found.message)] : "gone"),
      whenGone: ({ id }) => ({ id }),
    },
    signal,
  );
  const foot = h("div", "cards");
  /** @type {Fields} */
  let wanted = {};
  /** @type {SearchHit[]} */
  let hits = [];

  const draw = () => results.show(hits.map((found) => ({ id: found.message.id, found })));

  /** @param {Fields} terms @param {string | null} after @param {boolean} userInitiated */
  async function showPage(terms, after, userInitiated = true) {
    const order = /** @type {Schema.SearchOrder | undefined} */ (terms.order);
    const { searchMessages } = await request(SEARCH, { q: terms.q, in: terms.in, from: terms.from, order, after });
    const { nodes, totalCount, pageInfo } = searchMessages;
    if (terms !== wanted) return;
    hits = [...(after ? hits : []), ...nodes];
    draw();
    if (userInitiated) results.tidy();
    status.textContent = countOf(totalCount, "result");
    fill(
      foot,
      !hits.length && emptyState("search", "No message matches", "Try fewer words, or another channel or author."),
      pageInfo.hasNextPage && button("Show more", () => showPage(terms, pageInfo.endCursor)),
    );
  }

  function search(userInitiated = true) {
    wanted = valuesOf(form);
    replaceRoute("search", wanted);
    if (wanted.q?.trim())
      return showPage(wanted, null, userInitiated).catch((error) => (status.textContent = errorMessage(error)));
    hits = [];
    draw();
    results.tidy();
    status.textContent = "";
    const advice = 'All words must match. You can also write "an exact phrase", this or that, and -unwanted.';
    fill(foot, emptyState("search", "Search messages, files, questions and answers", advice));
  }

  onEvent(
    ["ChannelLeft"],
    ({ channelId }) => {
      hits = hits.filter(({ message }) => message.channelId !== channelId);
      draw();
      search(false);
    },
    signal,
  );
  onMessage((message) => {
    const found = hits.find((found) => found.message.id === message.id);
    if (!found) return;
    found.message = message;
    draw();
  }, signal);
  form.oninput = debounced(search, signal);
  form.onsubmit = (event) => {
    event.preventDefault();
    search();
  };
  columnPage(
    page,
    signal,
    { title: "Search", actions: results.tidyButton, scroller },
    form,
    status,
    results.element,
    foot,
  );
  search();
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
