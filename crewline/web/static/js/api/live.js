// The one subscription. It resumes after its last cursor, so no event is missed or repeated.

import { Cell } from "../lib/cell.js";
import { unknownKind } from "../lib/exhaustive.js";
import { request, token } from "./client.js";
import { withFragments } from "./fragments.js";
import { requireCurrentVersion } from "./version.js";

const COMMS = `subscription ($after: String) { comms(after: $after, pieces: true) {
  __typename cursor
  ... on MessagePosted { message { ...Message } }
  ... on MessageUpdated { message { ...Message } }
  ... on ChannelLeft { channelId }
  ... on MessageGrew { messageId channelId at text }
  ... on ChannelChanged { channel { ...Channel lastMessageAt } }
  ... on AccountChanged { account { ...OwnedAccount retiredAt } }
  ... on AgentPresenceChanged { entry { ...RosterEntry } }
  ... on AgentBoardChanged { board { agent { id handle } halt { kind } tasks { waiting { on } } } }
  ... on TopicChanged { topic { ...TopicState channelId mergedInto { ...TopicState } } }
} }`;
/** @typedef {ResultOf<typeof COMMS>["comms"]} CommsEvent */
/** @typedef {CommsEvent["__typename"]} EventKind */

const HEARTBEAT = 15_000;
const LONGEST_WAIT = 5_000;

/** @type {Cell<"connecting" | "live" | "offline">} */
export const connection = new Cell(/** @type {"connecting" | "live" | "offline"} */ ("connecting"));
const events = new EventTarget();
let following = false;

/** Whether all that changes from now on will come as an event. Not so while a page that began offline connects. */
export const followsEvents = () => following;

/**
 * @template {EventKind} Kind
 * @param {Kind[]} kinds @param {(event: CommsEvent & {__typename: Kind}) => void} listener @param {AbortSignal} [signal]
 */
export function onEvent(kinds, listener, signal) {
  for (const kind of kinds) {
    events.addEventListener(kind, (event) => listener(/** @type {CustomEvent} */ (event).detail), { signal });
  }
}

/** @param {(message: Message, isNew: boolean) => void} listener @param {AbortSignal} signal */
export function onMessage(listener, signal) {
  onEvent(
    ["MessagePosted", "MessageUpdated"],
    (event) => listener(event.message, event.__typename === "MessagePosted"),
    signal,
  );
}

/** @param {string} cursor */
export async function followEvents(cursor) {
  following = true;
  let wait = 0;
  /** @param {CommsEvent} event */
  function deliver(event) {
    cursor = event.cursor;
    switch (event.__typename) {
      case "ResyncRequired":
        return location.reload();
      case "CaughtUp":
        wait = 0;
        return connection.set("live");
      // A kind belongs here once the resources and views that it affects listen for it.
      case "AccountChanged":
      case "AgentBoardChanged":
      case "AgentPresenceChanged":
      case "ChannelChanged":
      case "ChannelGroupChanged":
      case "ChannelGroupRemoved":
      case "ChannelLeft":
      case "InboxChanged":
      case "LeasesChanged":
      case "MessageGrew":
      case "MessagePosted":
      case "MessageUpdated":
      case "TopicChanged":
      case "WorkItemChanged":
        return events.dispatchEvent(new CustomEvent(event.__typename, { detail: event }));
      case "TurnStopRequested": // only an agent hears it
        return;
      default:
        return unknownKind(event, undefined);
    }
  }
  for (;;) {
    await subscribe(cursor, deliver);
    connection.set("offline");
    wait = Math.min(2 * wait + 150, LONGEST_WAIT);
    await waitToReconnect(wait * (0.5 + Math.random() / 2));
    // If the stream ended because the sign-in did, this request fails and shows the sign-in page.
    await request("query { eventCursor }").catch(() => {});
    await requireCurrentVersion();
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
    /** @type {VariablesOf<typeof COMMS>} */
    const variables = { after };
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
        send({ type: "subscribe", id: "1", payload: { query: withFragments(COMMS), variables } });
      else if (type === "ping") send({ type: "pong" });
      else if (type === "next" && payload.data) deliver(payload.data.comms);
      else if (type !== "pong") end();
    };
  });
}

/** Ends early when the network comes back or the window gets the focus. @param {number} milliseconds */
async function waitToReconnect(milliseconds) {
  const over = new AbortController();
  await new Promise((resolve) => {
    setTimeout(resolve, milliseconds);
    for (const type of ["online", "focus"]) addEventListener(type, resolve, { signal: over.signal });
  });
  over.abort();
}
