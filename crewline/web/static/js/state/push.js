// This browser's push subscription, which lets the server notify it while no page is open.

import { request, token } from "../api/client.js";
import { recall, remember } from "../lib/storage.js";

const CURRENT = "query { pushPublicKey pushSubscription { reasons status { health } } }";
const SUBSCRIBE = "mutation ($input: PushSubscriptionInput!) { subscribeToPush(input: $input) { id } }";
const CACHE = "crewline";

/** Subscribes, or mends a subscription. @param {ServiceWorkerRegistration} worker @param {Schema.InboxReason[]} reasons */
export async function subscribe(worker, reasons) {
  if (!worker.pushManager) throw new Error("This browser has no push service.");
  const { pushPublicKey, pushSubscription: known } = await request(CURRENT);
  // For the buttons on a notification: see notifier.js.
  await (await caches.open(CACHE)).put("sign-in", new Response(token()));
  let subscription = await worker.pushManager.getSubscription();
  if (subscription && !known) {
    // It was an earlier sign-in's, whose pushes must not show here, or its push service has dropped it.
    await subscription.unsubscribe();
    subscription = null;
  }
  subscription ??= await worker.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: pushPublicKey });
  const { endpoint = "", keys: { p256dh, auth } = {} } = subscription.toJSON();
  const isKnown = endpoint === recall("push-endpoint") && String(known?.reasons) === String(reasons);
  if (isKnown && known?.status?.health !== "WRONG_KEY") return;
  const maxActions = "maxActions" in Notification ? Number(Notification.maxActions) : 0;
  await request(SUBSCRIBE, { input: { endpoint, p256dh, auth, reasons, maxActions } });
  remember("push-endpoint", endpoint);
}

/** The browser's side only: the server's ends with the sign-in. @param {ServiceWorkerRegistration | undefined} worker */
export async function forgetSubscription(worker) {
  remember("push-endpoint", null);
  await caches.delete(CACHE);
  await (await worker?.pushManager?.getSubscription())?.unsubscribe();
}

/** @param {ServiceWorkerRegistration | undefined} worker */
export async function unsubscribe(worker) {
  await request("mutation { unsubscribeFromPush }");
  await forgetSubscription(worker);
}
