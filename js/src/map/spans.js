// What a walk made of each block of the page, so that the next walk can copy the blocks that have not changed.
import { lookOf } from "../dom/dom.js";
import { isDecoration } from "./fingerprint.js";

/** @typedef {import("./walk.js").Around} Around */
/** @typedef {import("./walk.js").Section} Section */
/** @typedef {import("./walk.js").Walk} Walk */
/** @typedef {{items: number, lines: number, pieces: number, hidden: number}} Mark */
/** @typedef {{from: Mark, to: Mark, around: Around, heading: Section | null}} Span */

const LISTS = /** @type {const} */ (["items", "lines", "pieces", "hidden"]);

/**
 * How far a walk has come.
 * @param {Walk} walk
 * @returns {Mark}
 */
export function markOf({ items, lines, pieces, hidden }) {
  return { items: items.length, lines: lines.length, pieces: pieces.length, hidden: hidden.length };
}

/** @type {(one: Section | null, other: Section | null) => boolean} */
function sameSection(one, other) {
  return one === other || Boolean(one && other && one.element === other.element && one.name === other.name &&
    one.level === other.level && sameSection(one.outer, other.outer));
}

/** @type {(one: Around, other: Around) => boolean} */
export function sameAround(one, other) {
  return one.row === other.row && one.dialog === other.dialog && one.inert === other.inert && one.disabled === other.disabled &&
    one.pointer === other.pointer && one.inControl === other.inControl && one.inMessage === other.inMessage &&
    one.inTable === other.inTable && one.muted === other.muted && !one.within && !other.within && sameSection(one.section, other.section);
}

/**
 * The indexes in an earlier walk of a place's children.
 * @param {Walk} earlier
 * @param {number} index
 */
export function childrenAt({ places }, index) {
  /** @type {Map<Element, number>} */
  const children = new Map();
  for (let at = index + 1; at < index + places[index].size; at += places[at].size) children.set(places[at].element, at);
  return children;
}

/**
 * Move the block at an index of the earlier walk to the end of this one.
 * @param {Walk} earlier
 * @param {number} index
 * @param {Walk} walk
 */
export function copySpan(earlier, index, walk) {
  const { size, span } = earlier.places[index];
  const { from, to } = /** @type {Span} */ (span);
  const by = markOf(walk);
  for (const list of LISTS) by[list] -= from[list];
  for (let at = from.items; at < to.items; at++) {
    const item = earlier.items[at];
    item.piece += by.pieces;
    item.lastPiece += by.pieces;
    walk.items.push(item);
  }
  for (let at = from.lines; at < to.lines; at++) {
    const line = earlier.lines[at];
    if (by.items) line.parts = line.parts.map((part) => (typeof part === "number" ? part + by.items : part));
    line.shift = by.items;
    walk.lines.push(line);
  }
  for (let at = from.pieces; at < to.pieces; at++) walk.pieces.push(earlier.pieces[at]);
  for (let at = from.hidden; at < to.hidden; at++) walk.hidden.push(earlier.hidden[at]);
  const moved = LISTS.filter((list) => by[list]);
  for (let at = index; at < index + size; at++) {
    const place = earlier.places[at];
    for (const list of place.span ? moved : []) {
      /** @type {Span} */ (place.span).from[list] += by[list];
      /** @type {Span} */ (place.span).to[list] += by[list];
    }
    walk.places.push(place);
  }
}

/**
 * The elements that a style has shown or hidden since the walk. It must be called while `reading`.
 * @param {Walk} walk
 */
export function redrawnSince({ places }) {
  const options = { visibilityProperty: true };
  return places.filter(({ element, look }) => {
    if (look.visible && element.checkVisibility(options)) return false;
    const now = lookOf(element);
    return now.visible !== look.visible || now.display !== look.display;
  }).map((place) => place.element);
}

/** Whether something that the walk found hidden is now drawn, and is more than decoration. @param {Walk} walk */
export function isAnyRevealed({ places }) {
  return places.some(({ element, look }) => {
    if (look.visible || !element.isConnected) return false;
    const now = lookOf(element);
    return (now.visible || now.display !== look.display) && !isDecoration(element);
  });
}
