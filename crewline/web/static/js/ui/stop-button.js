import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { roster } from "../state/directory.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** Nothing, unless the agent is the viewer's own and in a turn that its host can end. @param {Account} agent */
export function stopButton(agent) {
  if (!roster.value.some((entry) => entry.agent.id === agent.id && entry.inTurn)) return null;
  async function stop() {
    await request("mutation ($agent: String!) { stopTurn(agent: $agent) { inTurn } }", { agent: agent.handle });
    toast(`${agent.displayName} has been told to stop.`);
  }
  const label = { "aria-label": `Stop the turn of ${agent.handle}` };
  return h("div", "stop-turn", button([icon("stop"), "Stop"], stop, "button", label));
}
