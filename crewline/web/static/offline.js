// A service worker that lets the page be reloaded offline, from the copy that the browser keeps anyway.

addEventListener("install", (event) => {
  skipWaiting();
  // Where a browser can, requests to the API do not wait for this worker to start.
  event.addRoutes?.({ condition: { requestMode: "cors" }, source: "network" });
});

addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.mode !== "navigate" || request.url.split("#")[0] !== registration.scope) return;
  event.respondWith(fetch(request).catch(() => fetch(registration.scope, { cache: "force-cache" })));
});
