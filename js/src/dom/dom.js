// The flat tree: shadow roots (closed ones too, once Iris has been handed them), slots and computed styles.

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();
let anyClosed = false;

/** @param {ShadowRoot} root */
export function addClosedRoot(root) {
  closedRoots.set(root.host, root);
  anyClosed = true;
}

/** @typedef {{style: CSSStyleDeclaration, display: string, visible: boolean}} Look */

/** @type {Map<Element, Look> | null} */
let styles = null;
let pass = 0;

/** A number that is the same throughout one read of the page, for keying caches; 0 outside a read. */
export function currentPass() {
  return styles ? pass : 0;
}

/**
 * Run `read` with caches that last until it returns. It must not change the page.
 * @template T
 * @param {() => T} read
 * @returns {T}
 */
export function reading(read) {
  if (styles) return read();
  styles = new Map();
  pass++;
  try {
    return read();
  } finally {
    styles = null;
  }
}

let size = { width: 0, height: 0 };
let sizedIn = 0;

/** The viewport's size. Asking the window makes it check the layout each time. */
export function viewportSize() {
  if (!styles || sizedIn !== pass) [size, sizedIn] = [{ width: innerWidth, height: innerHeight }, styles ? pass : 0];
  return size;
}

/**
 * An element's style, with the two properties that every walk asks for read once.
 * @param {Element} element
 */
export function lookOf(element) {
  let look = styles?.get(element);
  if (!look) {
    const style = getComputedStyle(element);
    const display = style.display;
    look = { style, display, visible: display !== "none" && style.visibility === "visible" };
    styles?.set(element, look);
  }
  return look;
}

/** @param {Element} element */
export function styleOf(element) {
  return styles ? lookOf(element).style : getComputedStyle(element);
}

/** @param {Element} element */
export function shadowOf(element) {
  return element.shadowRoot ?? (anyClosed ? closedRoots.get(element) ?? null : null);
}

/**
 * The nodes drawn inside an element.
 * @param {Element} element
 * @returns {Node[]}
 */
export function childrenOf(element) {
  if (element.localName === "slot" && element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  const children = [];
  for (let node = (shadowOf(element) ?? element).firstChild; node; node = node.nextSibling) children.push(node);
  return children;
}

/**
 * The element a node is drawn inside.
 * @param {Node} node
 * @returns {Element | null}
 */
export function parentOf(node) {
  const parent = node.parentElement;
  if (!parent) return /** @type {ShadowRoot | null} */ (node.parentNode)?.host ?? null;
  const root = shadowOf(parent);
  if (!root) return parent;
  // assignedSlot is null under a closed root.
  for (const slot of root.querySelectorAll("slot")) if (slot.assignedNodes().includes(node)) return slot;
  return parent;
}

/**
 * @param {Node} inner
 * @param {Node} outer
 */
export function isWithin(inner, outer) {
  for (let node = /** @type {Node | null} */ (inner); node; node = parentOf(node)) if (node === outer) return true;
  return false;
}

/** @param {string} text */
export function squeeze(text) {
  const trimmed = text.trim();
  return /\s\s|[^\S ]/.test(trimmed) ? trimmed.replace(/\s+/g, " ") : trimmed;
}
