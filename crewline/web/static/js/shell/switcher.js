/** @import { IconName } from "../ui/icons.js" */
import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { go } from "../lib/route.js";
import { debounced } from "../lib/time.js";
import { accounts, channelLabel, channels, homeOf, othersIn, titleOf } from "../state/directory.js";
import { isMe, viewer } from "../state/viewer.js";
import { channelMark } from "../ui/channel-mark.js";
import { openDialog } from "../ui/dialogs.js";
import { VERBATIM } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { avatar } from "../ui/people.js";
import { matching, suggestions } from "../ui/suggestions.js";
import { showError } from "../ui/toast.js";

const TOPICS = "query ($name: String!) { searchTopics(name: $name) { name channelId } }";
const DIRECT = `mutation ($handle: String!, $organization: ID) {
  openDirectChannel(handles: [$handle], organizationId: $organization) { id } }`;
const MOST_OFFERED = 14;

/** @typedef {{names: string[], label: Child, open: () => unknown}} Place */

/** @param {string} name @param {string} path @param {IconName} mark @returns {Place} */
const pagePlace = (name, path, mark) => ({ names: [name], label: [icon(mark), name], open: () => go(path) });

/** @param {Channel} channel @returns {Place} */
const channelPlace = (channel) => ({
  names: [titleOf(channel), ...(channel.kind === "DIRECT" ? [] : [channel.name])],
  label: [channelMark(channel), h("span", "clip", titleOf(channel))],
  open: () => go(`channel/${channel.id}`),
});

/** @param {Account} account @returns {Place} */
const personPlace = (account) => ({
  names: [account.handle, account.displayName],
  label: [avatar(account), h("span", "clip", account.displayName), h("span", "muted clip", `@${account.handle}`)],
  open: async () => go(`channel/${conversationWith(account)?.id ?? (await openDirect(account))}`),
});

/** @param {{name: string, channelId: string}} topic @returns {Place} */
const topicPlace = ({ name, channelId }) => ({
  names: [name],
  label: [icon("chat"), h("span", "clip", name), h("span", "muted clip", channelLabel(channelId))],
  open: () => go(`channel/${channelId}`, { topic: name }),
});

/** An agent's home channel, or the direct channel with just that account. @param {Account} account */
function conversationWith(account) {
  const home = homeOf(account);
  if (home?.joined) return home;
  const isWithThem = (/** @type {Channel} */ channel) =>
    channel.kind === "DIRECT" &&
    String(othersIn(channel).map(({ id }) => id)) === account.id &&
    channel.members.nodes.some((member) => isMe(member.account) && !member.overseer);
  return channels.value.find(isWithThem);
}

/** In the first organization that they share. @param {Account} account */
async function openDirect({ handle }) {
  let refusal;
  for (const { id } of viewer.value.organizations) {
    try {
      return (await request(DIRECT, { handle, organization: id })).openDirectChannel.id;
    } catch (error) {
      refusal = error;
    }
  }
  throw refusal;
}

/** `#` narrows it to channels, and `@` to people and agents. @param {string} sign @returns {Place[]} */
function knownPlaces(sign) {
  const others = accounts.value.filter((account) => !account.builtIn && !isMe(account));
  if (sign === "@") return others.map(personPlace);
  if (sign === "#") return channels.value.filter(({ kind }) => kind !== "DIRECT").map(channelPlace);
  const listedAsPeople = new Set(others.map(conversationWith));
  return [
    pagePlace("Needs me", "", "inbox"),
    pagePlace("Fleet", "fleet", "fleet"),
    pagePlace("Work", "work", "work"),
    pagePlace("Since I was away", "digest", "clock"),
    ...channels.value.filter((channel) => !listedAsPeople.has(channel)).map(channelPlace),
    ...others.map(personPlace),
    pagePlace("Settings", "settings", "settings"),
  ];
}

export function openSwitcher() {
  const input = h("input", {
    ...VERBATIM,
    "aria-label": "Where to",
    placeholder: "#channel, @person, a topic, or words to search for",
  });
  const list = suggestions(input, "Places");
  const dialog = openDialog("Jump to", [input, list.element], "switcher");
  const closing = new AbortController();
  dialog.addEventListener("close", () => closing.abort());

  function typed() {
    const q = input.value.trim();
    const sign = /^[#@]/.exec(q)?.[0] ?? "";
    return { q, sign, name: q.slice(sign.length).trim().toLowerCase() };
  }

  /** @param {Place[]} topics They come later, and go below the places that she may be aiming at. */
  function offer(topics = []) {
    const { q, sign, name } = typed();
    const nameOf = (/** @type {Place} */ { names }) => names.find((one) => one.toLowerCase().includes(name)) ?? "";
    const exactFirst = (/** @type {Place} */ place) => Number(nameOf(place).toLowerCase() !== name);
    const places = matching(
      knownPlaces(sign).sort((a, b) => exactFirst(a) - exactFirst(b)),
      nameOf,
      name,
    );
    topics = topics.slice(0, MOST_OFFERED - places.length);
    const searching = { label: [icon("search"), q ? `Search for “${q}”` : "Search"], open: () => go("search", { q }) };
    const active = [...list.element.children].findIndex((option) => option.ariaSelected === "true");
    const offered = [...places, ...topics, searching].map(({ label, open }) => ({
      label,
      pick() {
        dialog.close();
        Promise.resolve(open()).catch(showError);
      },
    }));
    list.offer(offered, topics.length && active ? active + (active < places.length ? 0 : topics.length) : 0);
  }

  const offerTopics = debounced(async () => {
    const { q, sign, name } = typed();
    if (!name || sign === "@") return;
    // Offline, the other places still work.
    const found = await request(TOPICS, { name }).catch(() => null);
    if (found?.searchTopics.length && q === typed().q) offer(found.searchTopics.map(topicPlace));
  }, closing.signal);

  input.oninput = () => {
    offer();
    offerTopics();
  };
  offer();
}
