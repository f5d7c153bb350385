// A service worker that only opens what a notification is about. It handles no request.

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});

async function show(url) {
  const pages = await clients.matchAll({ includeUncontrolled: true });
  const page = pages.find((open) => new URL(open.url).pathname === new URL(url).pathname);
  if (!page) return clients.openWindow(url);
  page.postMessage(url);
  return page.focus();
}
