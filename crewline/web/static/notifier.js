// The service worker: it shows pushes, and acts on taps on notifications. It handles no request.
// crewline/jobs/integrations/notifications.py decides what a push holds.

const APP = new URL("../", location.href);
// Safari ends a subscription whose pushes show nothing. The others allow that while a page is in front.
const MUST_SHOW = /AppleWebKit/.test(navigator.userAgent) && !/Chrome\//.test(navigator.userAgent);

addEventListener("install", () => skipWaiting());
addEventListener("push", (event) => event.waitUntil(receive(event.data.json())));
addEventListener("notificationclick", (event) => {
  const { notification, action } = event;
  notification.close();
  event.waitUntil(action ? answer(notification, Number(action)) : openPage(notification.data.path));
});

async function openPages() {
  const pages = await clients.matchAll({ includeUncontrolled: true });
  return pages.filter(({ url }) => new URL(url).pathname === APP.pathname);
}

async function receive({ title, path, item, buttons, ...options }) {
  const pages = await openPages();
  for (const page of pages) page.postMessage({ pushed: [options.tag, `item-${item}`] });
  const isInPage = /^(ask|item)-/.test(options.tag) && pages.some(({ focused }) => focused);
  if (isInPage && !MUST_SHOW) {
    for (const earlier of await registration.getNotifications({ tag: options.tag })) earlier.close();
    return;
  }
  const fits = buttons && buttons.labels.length <= (Notification.maxActions ?? 0);
  const actions = fits ? buttons.labels.map((label, index) => ({ action: String(index), title: label })) : [];
  await show(title, { ...options, actions, data: { path, buttons } });
}

const show = (title, options) =>
  registration.showNotification(title, { icon: "icon-192.png", badge: "icon-badge.png", ...options });

async function openPage(path) {
  const url = `${APP}#/${path}`;
  const [page] = await openPages();
  if (!page) return clients.openWindow(url);
  page.postMessage({ open: url });
  return page.focus();
}

async function answer({ tag, body, data: { path, buttons } }, index) {
  const { ask: id, question, keys, labels } = buttons;
  try {
    // The push that takes these buttons away may not have come yet.
    const { ask } = await request("query ($id: ID!) { ask(id: $id) { state replies { id } } }", { id });
    if (ask?.state === "PENDING" && ask.replies.length) throw new Refusal("The ask has a new reply. Read it first.");
    await request(
      "mutation ($id: ID!, $answers: [AnswerInput!]!) { respondToAsk(askId: $id, answers: $answers) { id } }",
      { id, answers: [{ questionKey: question, optionKeys: [keys[index]] }] },
    );
    await show(`You answered: ${labels[index]}`, { tag, body, silent: true, data: { path } });
  } catch (error) {
    const refused = error instanceof Refusal;
    // Under a tag of its own, so that news of the ask's end does not replace it.
    await show(refused ? `“${labels[index]}” was not taken` : `“${labels[index]}” may not have arrived`, {
      tag: `failed-${tag}`,
      body: refused ? error.message : "The server cannot be reached. Open the ask to check.",
      renotify: true,
      requireInteraction: true,
      data: { path },
    });
  }
}

class Refusal extends Error {}

/** js/state/push.js leaves the sign-in in the cache, since a worker cannot read local storage. */
async function request(query, variables) {
  const signIn = await caches.match(new URL("sign-in", APP), { cacheName: "crewline" });
  if (!signIn) throw new Refusal("You are signed out. Open the ask to sign in.");
  const response = await fetch(new URL("graphql", APP), {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${await signIn.text()}` },
    body: JSON.stringify({ query, variables }),
    signal: AbortSignal.timeout(8_000),
  });
  const { data, errors: [error] = [] } = await response.json();
  if (error?.extensions?.code === "UNAUTHENTICATED") throw new Refusal("Your sign-in has ended. Open the ask.");
  if (error && error.extensions?.code !== "UNAVAILABLE") throw new Refusal(error.message);
  if (error || !data) throw new Error("No reply");
  return data;
}
