import { Cell } from "../lib/cell.js";

/** What the server said of the last post or edit from this tab: whom it did not reach, and why. */
export const lastDelivery = new Cell({ messageId: "", channelId: "", warnings: /** @type {string[]} */ ([]) });

/** @param {MessageDelivery} message */
export const reportDelivery = ({ id, channelId, delivery }) =>
  lastDelivery.set({ messageId: id, channelId, warnings: delivery?.warnings ?? [] });
