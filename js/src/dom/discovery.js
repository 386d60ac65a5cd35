// What an isolated world cannot see for itself, and is handed by the debugger: closed roots, listeners, frame ids.
import { markChanged } from "../map/changes.js";
import { listening } from "./controls.js";
import { addClosedRoot, shadowOf } from "./dom.js";

/** @type {WeakMap<Element, string>} */
export const frameIds = new WeakMap();
/** @type {Map<string, WeakRef<Element>>} */
const owners = new Map();

/**
 * @param {Node} node
 * @param {string[]} facts "root", "pointer", "key", "edit" or "frame:ID".
 */
export function learn(node, facts) {
  for (const fact of facts) {
    if (fact === "pointer") markChanged(node, false);
    if (fact === "root" && node instanceof ShadowRoot) addClosedRoot(node);
    else if (fact === "pointer" || fact === "key" || fact === "edit") listening[fact].add(node);
    else if (fact.startsWith("frame:") && node instanceof Element) {
      frameIds.set(node, fact.slice(6));
      owners.set(fact.slice(6), new WeakRef(node));
    }
  }
}

/** @param {string} frameId */
export function ownerOf(frameId) {
  return owners.get(frameId)?.deref();
}

/**
 * The document and every shadow root known inside it.
 * @returns {(Document | ShadowRoot)[]}
 */
export function allRoots() {
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const root of roots) {
    const elements = root.querySelectorAll("*");
    for (let at = 0, end = elements.length; at < end; at++) {
      const shadow = shadowOf(elements[at]);
      if (shadow) roots.push(shadow);
    }
  }
  return roots;
}

/**
 * How many nodes the debugger's search for "" finds in these roots: every element, text and comment.
 * If the debugger finds more, there is a closed root that Iris has not been handed.
 * @param {(Document | ShadowRoot)[]} roots
 */
export function census(roots) {
  let count = 0;
  for (const root of roots) {
    const tops = root instanceof Document ? [root.documentElement] : root.childNodes;
    for (const top of tops)
      if (top) count += document.evaluate("count(descendant-or-self::node())", top, null, XPathResult.NUMBER_TYPE).numberValue;
  }
  return count;
}
