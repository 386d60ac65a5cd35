// Where the document has changed since it was last extracted, so that the next extraction can keep the rest.
import { parentOf, shadowOf } from "../dom/dom.js";

// Past this, looking at everything is as quick, and holds no removed nodes.
const MOST_NODES = 2000;
const SHEETS = "style,link,base";

/** Each node, and whether all that is inside it may differ too. Null if anything may. @type {Map<Node, boolean> | null} */
let changed = null;

/**
 * @param {Node | null} node
 * @param {boolean} deep
 */
export function markChanged(node, deep) {
  if (node && changed && changed.set(node, deep || Boolean(changed.get(node))).size > MOST_NODES) markAll();
}

export function markAll() {
  changed = null;
}

/** @param {MutationRecord} record */
export function markMutated({ type, target, attributeName, addedNodes, removedNodes, previousSibling, nextSibling }) {
  if (!changed) return;
  const element = target instanceof Element ? target : target instanceof ShadowRoot ? target.host : parentOf(target);
  const styles = (/** @type {Node} */ node) => node instanceof Element && (node.matches(SHEETS) || node.querySelector(SHEETS));
  if (!element || element.matches(SHEETS) || [...addedNodes, ...removedNodes].some(styles)) return markAll();
  // A host's children may go to any of its slots.
  const host = attributeName === "slot" ? element.parentElement : shadowOf(element) && element;
  markChanged(host, true);
  markChanged(element, type === "attributes");
  for (const node of addedNodes) markChanged(node, true);
  // These have new neighbours, and a card is known by being like its neighbour.
  for (const [node, side] of /** @type {const} */ ([[previousSibling, "previousElementSibling"], [nextSibling, "nextElementSibling"]]))
    markChanged(node instanceof Element ? node : /** @type {Text | null} */ (node)?.[side] ?? null, false);
}

/**
 * @typedef {object} Changes
 * @property {Set<Node>} touched What changed, and everything around it.
 * @property {Set<Node>} deep
 */

/**
 * Begin anew. Null if anything may have changed.
 * @returns {Changes | null}
 */
export function takeChanges() {
  const taken = changed;
  changed = new Map();
  if (!taken) return null;
  const changes = { touched: new Set(), deep: new Set() };
  for (const [node, deep] of taken) touch(changes, node, deep);
  return changes;
}

/**
 * @param {Changes} changes
 * @param {Node} node
 * @param {boolean} deep
 */
export function touch({ touched, deep: wholly }, node, deep) {
  if (deep) wholly.add(node);
  for (let at = /** @type {Node | null} */ (node); at && !touched.has(at); at = parentOf(at)) touched.add(at);
}
