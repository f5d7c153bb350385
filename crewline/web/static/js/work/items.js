// Work items and leases, kept current for as long as a view shows them.

import { allPages, request } from "../api/client.js";
import { Resource } from "../api/resource.js";

const UNFINISHED = `query ($channel: ID, $after: String) {
  workItems(channelId: $channel, states: [OPEN, CLAIMED, FAILED], first: 200, after: $after) {
    pageInfo { ...NextPage } nodes { ...WorkItem } } }`;
const ENDED = `query ($channel: ID, $most: Int!) {
  done: workItems(channelId: $channel, state: DONE, newestFirst: true, first: $most) { totalCount nodes { ...WorkItem } }
  cancelled: workItems(channelId: $channel, state: CANCELLED, newestFirst: true, first: $most) {
    totalCount nodes { ...WorkItem } } }`;
/** Of each kind of ended item, which pile up for ever. */
const MOST_ENDED = 200;
const LONGEST_PAUSE = 3_000;

/** Oldest first. @param {string | null} channel */
export const readUnfinished = (channel) =>
  allPages(async (after) => (await request(UNFINISHED, { channel, after })).workItems);

/** @param {() => string | null} currentChannel @param {AbortSignal} signal */
export function liveWork(currentChannel, signal) {
  async function read() {
    const channel = currentChannel();
    const [unfinished, { done, cancelled }] = await Promise.all([
      readUnfinished(channel),
      request(ENDED, { channel, most: MOST_ENDED }),
    ]);
    const ended = [...done.nodes, ...cancelled.nodes].sort((a, b) => Date.parse(b.updatedAt) - Date.parse(a.updatedAt));
    // One that ends between the two reads is in both.
    const items = [...new Map([...unfinished, ...ended].map((item) => [item.id, item])).values()];
    return { items, unread: done.totalCount + cancelled.totalCount - ended.length };
  }
  const empty = { items: /** @type {WorkItem[]} */ ([]), unread: 0 };
  return new Resource(empty, read, ["WorkItemChanged", "ChannelLeft", "ChannelChanged"], signal, LONGEST_PAUSE);
}

/** @param {AbortSignal} signal */
export const liveLeases = (signal) =>
  new Resource(
    /** @type {Lease[]} */ ([]),
    async () => (await request("query { leases { ...Lease } }")).leases,
    ["LeasesChanged", "ChannelLeft"],
    signal,
    LONGEST_PAUSE,
  );

/** Its state, with OPEN told apart into READY and WAITING. @param {WorkSummary} item */
export const stageOf = ({ state, ready }) => (state !== "OPEN" ? state : ready ? "READY" : "WAITING");

/** @type {Record<ReturnType<typeof stageOf>, [label: string, tone: string]>} */
export const STAGES = {
  FAILED: ["Failed", "failed"],
  CLAIMED: ["In progress", "active"],
  READY: ["Ready", "accent"],
  WAITING: ["Waiting", "waiting"],
  DONE: ["Done", "done"],
  CANCELLED: ["Cancelled", ""],
};
