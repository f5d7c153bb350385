import { othersIn } from "../state/directory.js";
import { icon } from "./icons.js";
import { avatar } from "./people.js";

/** The picture before a channel's name. @param {Channel} channel @param {string} [status] Its agent's. */
export function channelMark(channel, status) {
  if (channel.kind === "HOME" && channel.anchor) return avatar(channel.anchor, status);
  if (channel.kind !== "DIRECT") return icon(channel.access === "PRIVATE" ? "lock" : "hash");
  const others = othersIn(channel);
  return others.length === 1 ? avatar(others[0]) : icon("people");
}
