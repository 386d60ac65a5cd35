// The text a person reads in a part of the page.
import { childrenOf, currentPass, lookOf, shadowOf, squeeze } from "./dom.js";

export const UNDRAWN = new Set(["script", "style", "noscript", "template", "head", "title", "desc", "defs", "datalist"]);
export const ELEMENT = 1;
export const TEXT = 3;
const OPAQUE = new Set(["br", "select", "textarea", "iframe", "video", "audio", "object"]);
const SEGMENT_LIMIT = 300;

/** @param {string} display */
export function isInline(display) {
  return display === "inline" || display === "contents" || display === "ruby";
}

/**
 * The nodes drawn inside an element, where those are not simply its children; else null.
 * @param {Element} element
 * @param {string} tag
 */
export function unusualChildren(element, tag) {
  if (tag === "details" && !element.hasAttribute("open"))
    return childrenOf(element).filter((child) => child.nodeName === "SUMMARY");
  return tag === "slot" || shadowOf(element) ? childrenOf(element) : null;
}

/** @typedef {{parts: string[], cut: boolean}} Segments */

/** Gathers visible text, one part for each block or cell. */
class Collector {
  /**
   * @param {number} limit
   * @param {boolean} data Leave out buttons, which every row repeats, and keep links apart.
   */
  constructor(limit, data) {
    /** @type {string[]} */
    this.parts = [];
    this.room = limit;
    this.data = data;
    this.open = "";
  }

  close() {
    const text = this.open && squeeze(this.open);
    if (text) {
      this.parts.push(text);
      this.room -= text.length;
    }
    this.open = "";
  }

  /**
   * @param {Node} node
   * @param {boolean} shown
   */
  visit(node, shown) {
    const type = node.nodeType;
    if (type === TEXT) {
      if (shown) this.open += /** @type {Text} */ (node).data;
      if (this.open.length > this.room + 200 && squeeze(this.open).length > this.room) this.close();
    }
    if (type !== ELEMENT) return;
    const element = /** @type {Element} */ (node);
    const tag = element.localName;
    if (UNDRAWN.has(tag)) return;
    if (OPAQUE.has(tag) || (this.data && (tag === "button" || element.role === "button"))) return this.close();
    const { display, visible } = lookOf(element);
    if (display === "none" || (this.data && isEditor(element))) return;
    const apart = !isInline(display) || (this.data && tag === "a");
    if (apart) this.close();
    if (this.data && visible && tag === "img") this.open += ` ${element.getAttribute("alt") ?? ""} `;
    const unusual = unusualChildren(element, tag);
    if (unusual) for (const child of unusual) this.visit(child, visible);
    else for (let child = element.firstChild; child && this.room >= 0; child = child.nextSibling) this.visit(child, visible);
    if (apart) this.close();
  }
}

/**
 * @param {Node[]} nodes
 * @param {number} limit
 * @param {boolean} data
 * @returns {Segments}
 */
function collect(nodes, limit, data) {
  const collector = new Collector(limit, data);
  for (const node of nodes) if (collector.room >= 0) collector.visit(node, true);
  collector.close();
  return { parts: collector.parts, cut: collector.room < 0 };
}

/** @param {Element} element */
export function isEditor(element) {
  return element.hasAttribute("contenteditable") && element instanceof HTMLElement && element.isContentEditable;
}

/**
 * @param {Node} node
 * @param {number} [limit]
 */
export function textOf(node, limit = SEGMENT_LIMIT) {
  return collect([node], limit, false).parts.join(" ").slice(0, limit).toWellFormed();
}

/** @type {Map<Node, Segments>} */
let cache = new Map();
let cachedPass = 0;

/**
 * What a row or card says about itself.
 * @param {Node[]} nodes
 * @returns {Segments}
 */
export function segmentsOf(nodes) {
  const pass = currentPass();
  if (!pass || nodes.length !== 1) return collect(nodes, SEGMENT_LIMIT, true);
  if (pass !== cachedPass) [cache, cachedPass] = [new Map(), pass];
  let segments = cache.get(nodes[0]);
  if (!segments) cache.set(nodes[0], (segments = collect(nodes, SEGMENT_LIMIT, true)));
  return segments;
}

/** Let go of the nodes that the last read looked at. */
export function forgetText() {
  cache = new Map();
}

/**
 * Text as a step names it: spacing, case and a trailing colon or asterisk do not matter.
 * @param {string} text
 */
export function plain(text) {
  return squeeze(text.normalize("NFKC")).replace(/[\s:*]+$/, "").toLowerCase();
}
