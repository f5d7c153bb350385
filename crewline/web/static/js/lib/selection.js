/**
 * Runs `change`, which draws the same text anew, and selects in it what was selected before.
 * @param {() => Iterable<Element>} find The elements that hold the text. @param {() => void} change
 */
export function keepingSelection(find, change) {
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return change();
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  const before = [...find()].flatMap(nodesIn);
  change();
  const after = [...find()].flatMap(nodesIn);
  const successor = (/** @type {Node | null} */ node) =>
    node && (node.isConnected ? node : after[before.indexOf(node)]);
  const [anchor, focus] = [successor(anchorNode), successor(focusNode)];
  if (!anchor || !focus || (anchor === anchorNode && focus === focusNode)) return;
  const within = (/** @type {Node} */ node, /** @type {number} */ offset) =>
    Math.min(offset, node instanceof Text ? node.length : node.childNodes.length);
  selection.setBaseAndExtent(anchor, within(anchor, anchorOffset), focus, within(focus, focusOffset));
}

/** @param {Node} node @returns {Node[]} */
const nodesIn = (node) => [node, ...[...node.childNodes].flatMap(nodesIn)];
