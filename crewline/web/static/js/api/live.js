// The one subscription. It resumes after its last cursor, so no event is missed or repeated.

import { Cell } from "../lib/cell.js";
import { request, token } from "./client.js";
import { MESSAGE } from "./fragments.js";

const COMMS = `subscription ($after: String) { comms(after: $after) {
  __typename cursor
  ... on MessagePosted { message { ${MESSAGE} } }
  ... on MessageUpdated { message { ${MESSAGE} } }
  ... on ChannelLeft { channelId }
  ... on AgentPresenceChanged { cursor }
  ... on TopicChanged { topic { id name } }
} }`;
const HEARTBEAT = 15_000;
const LONGEST_WAIT = 5_000;

/** @type {Cell<"connecting" | "live" | "offline">} */
export const connection = new Cell(/** @type {"connecting" | "live" | "offline"} */ ("connecting"));
const events = new EventTarget();

/** @param {string[]} types @param {(event: CommsEvent) => void} listener @param {AbortSignal} [signal] */
export function onEvent(types, listener, signal) {
  for (const type of types) {
    events.addEventListener(type, (event) => listener(/** @type {CustomEvent} */ (event).detail), { signal });
  }
}

/** @param {(message: Message, isNew: boolean) => void} listener @param {AbortSignal} signal */
export function onMessage(listener, signal) {
  onEvent(
    ["MessagePosted", "MessageUpdated"],
    (event) => event.message && listener(event.message, event.__typename === "MessagePosted"),
    signal,
  );
}

/** @param {string} cursor */
export async function follow(cursor) {
  let wait = 0;
  /** @param {CommsEvent} event */
  function deliver(event) {
    cursor = event.cursor;
    if (event.__typename === "ResyncRequired") location.reload();
    if (event.__typename === "CaughtUp") {
      wait = 0;
      connection.set("live");
    }
    events.dispatchEvent(new CustomEvent(event.__typename, { detail: event }));
  }
  for (;;) {
    await subscribe(cursor, deliver);
    connection.set("offline");
    wait = Math.min(2 * wait + 150, LONGEST_WAIT);
    await nextChance(wait * (0.5 + Math.random() / 2));
    // If the credential is what ended the stream, this leads to the sign-in page.
    await request("{ eventCursor }").catch(() => {});
  }
}

/**
 * Settles when the stream has ended, for whatever reason.
 * @param {string} after @param {(event: CommsEvent) => void} deliver
 * @returns {Promise<void>}
 */
function subscribe(after, deliver) {
  return new Promise((resolve) => {
    const url = new URL("graphql", location.href).href.replace(/^http/, "ws");
    const socket = new WebSocket(url, "graphql-transport-ws");
    /** @param {object} message */
    const send = (message) => socket.send(JSON.stringify(message));
    // A phone that changes networks leaves a socket that looks open for minutes.
    let heard = true;
    const heartbeat = setInterval(() => {
      if (!heard || socket.readyState !== WebSocket.OPEN) return end();
      heard = false;
      send({ type: "ping" });
    }, HEARTBEAT);

    function end() {
      clearInterval(heartbeat);
      removeEventListener("offline", end);
      socket.onmessage = socket.onclose = null;
      socket.close();
      resolve();
    }

    addEventListener("offline", end);
    socket.onclose = end;
    socket.onopen = () => send({ type: "connection_init", payload: { authorization: `Bearer ${token()}` } });
    socket.onmessage = ({ data }) => {
      heard = true;
      const { type, payload } = JSON.parse(data);
      if (type === "connection_ack")
        send({ type: "subscribe", id: "1", payload: { query: COMMS, variables: { after } } });
      else if (type === "ping") send({ type: "pong" });
      else if (type === "next" && payload.data) deliver(payload.data.comms);
      else if (type !== "pong") end();
    };
  });
}

/** Waits, but not once the network or the user is back. @param {number} milliseconds */
async function nextChance(milliseconds) {
  const over = new AbortController();
  await new Promise((resolve) => {
    setTimeout(resolve, milliseconds);
    for (const type of ["online", "focus"]) addEventListener(type, resolve, { signal: over.signal });
  });
  over.abort();
}
