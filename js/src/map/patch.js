// A walk's elements and lines as Python gets them: new ones in full, and runs of those that it has, perhaps moved.
import { FIELD_ROLES } from "../dom/controls.js";
import { currentPass, viewportSize } from "../dom/dom.js";
import { recordOf } from "./element.js";
import { boundsOf, inViewport } from "../dom/geometry.js";
import { keepRef } from "./refs.js";
import { recordLine } from "./records.js";

/** @typedef {import("./walk.js").Item} Item */
/** @typedef {{x: number, y: number, width: number, height: number}} Tenths */
/**
 * @typedef {object} SentItem
 * @property {number} index
 * @property {Record<string, any>} record
 * @property {Tenths} bounds
 * @property {boolean} settled Its record changes only with its scope, its neighbours' text or its row.
 * @property {boolean} stayed It is where it was the time before.
 * @property {import("./context.js").Scope} scope
 * @property {string | undefined} before
 * @property {string | undefined} after
 * @property {DOMRect} box As measured in the read that `pass` numbers.
 * @property {number} pass
 */
/** @typedef {{index: number, x: number, y: number, inView: boolean}} SentLine */

// A prime, so that the items that are always measured fall in every column of a table.
const STRETCH = 31;
const MANY_ITEMS = 2000;

/** Runs of [first, count, x, y, shift]. `first` is an index into the last answer, or -1 for the next of the new ones. */
class Patch {
  constructor() {
    /** @type {Record<string, any>[]} */
    this.fresh = [];
    /** @type {number[][]} */
    this.runs = [];
  }

  /** @param {object} record */
  add(record) {
    this.fresh.push(record);
    this.keep(-1, 0, 0, 0);
  }

  /** @type {(index: number, x: number, y: number, shift: number) => void} */
  keep(index, x, y, shift) {
    const run = this.runs[this.runs.length - 1];
    const follows = run && (run[0] < 0 ? index < 0 : index === run[0] + run[1]);
    if (follows && run[2] === x && run[3] === y && run[4] === shift) run[1]++;
    else this.runs.push([index, 1, x, y, shift]);
  }
}

/** @param {Item} item */
function boxOf({ element, folded, sent }) {
  return sent?.pass === currentPass() ? sent.box : folded ? new DOMRect() : boundsOf(element);
}

/** @param {number} pixels */
function tenths(pixels) {
  return Math.round(pixels * 10);
}

/**
 * Measure the items that were sent, and give the elements of those whose size has changed. Among thousands, a stretch
 * that is untouched and far off screen is taken to have moved as its two ends have.
 * @param {Item[]} items
 * @param {Set<Node>} touched
 */
export function measure(items, touched) {
  const pass = currentPass();
  /** @type {Element[]} */
  const resized = [];
  /** How far down it has moved; NaN if it has changed in another way. @param {Item} item */
  const fall = (item) => {
    const [box, sent] = [boxOf(item), /** @type {SentItem} */ (item.sent)];
    const { x, y, width, height } = sent.box;
    sent.box = box;
    sent.pass = pass;
    if (Math.abs(box.width - width) > 0.1 || Math.abs(box.height - height) > 0.1) return resized.push(item.element) && NaN;
    return box.x === x ? box.y - y : NaN;
  };
  /** @type {number[]} */
  const ends = [];
  for (let at = 0; at < items.length; at += STRETCH) ends.push(fall(items[at]));
  // A table's columns all move when one cell grows.
  const level = items.length > MANY_ITEMS && ends.filter(Number.isNaN).length * 50 < ends.length;
  const bottom = viewportSize().height;
  ends.forEach((down, at) => {
    const stretch = items.slice(at * STRETCH + 1, (at + 1) * STRETCH);
    const inferred = level && down === ends[at + 1] && stretch.every(({ sent, element }) =>
      sent?.settled && sent.box.width > 0 && (sent.box.bottom + down < -bottom || sent.box.y + down > bottom * 2) && !touched.has(element));
    if (!inferred) return stretch.forEach(fall);
    for (const item of stretch) {
      const sent = /** @type {SentItem} */ (item.sent);
      if (down) sent.box = new DOMRect(sent.box.x, sent.box.y + down, sent.box.width, sent.box.height);
      sent.pass = pass;
    }
  });
  return resized;
}

/**
 * @param {import("./walk.js").Walk} walk
 * @param {object} how
 * @param {boolean} how.hitTest
 * @param {(item: Item, index: number) => string} how.refFor
 * @param {Element | null} how.focus
 * @param {((item: Item) => boolean) | null} how.inRecord Which items get their row or card.
 * @param {boolean} how.still Nothing in the tree has changed.
 */
export function elementsOf({ items, pieces }, { hitTest, refFor, focus, inRecord, still }) {
  const patch = new Patch();
  items.forEach((item, index) => {
    const { element, sent, scope } = item;
    const box = boxOf(item), before = pieces[item.piece - 1], after = pieces[item.lastPiece];
    const ref = sent?.scope === scope ? keepRef(element) ?? refFor(item, index) : refFor(item, index);
    const bounds = { x: tenths(box.x), y: tenths(box.y), width: tenths(box.width), height: tenths(box.height) };
    const row = inRecord?.(item) ? (still ? sent?.record.record : undefined) ?? recordLine(element, item.row) : undefined;
    const settled = !inViewport(box) && element !== focus && !FIELD_ROLES.has(item.role) && item.place.tag !== "input" && item.role !== "option";
    let record = sent?.record;
    if (!record || !(settled && sent?.settled && sent.scope === scope && sent.before === before && sent.after === after && record.record === row && record.ref_id === ref)) {
      record = recordOf(item, box, pieces, hitTest);
      record.ref_id = ref;
      if (element === focus) record.focused = true;
      record.record = row;
    }
    const same = sent && sent.bounds.width === bounds.width && sent.bounds.height === bounds.height &&
      (record === sent.record || JSON.stringify(record) === JSON.stringify(sent.record));
    const fall = same ? bounds.y - sent.bounds.y : NaN;
    if (same) patch.keep(sent.index, bounds.x - sent.bounds.x, fall, 0);
    else patch.add({ ...record, bounds: { x: bounds.x / 10, y: bounds.y / 10, width: bounds.width / 10, height: bounds.height / 10 } });
    const stayed = same && !fall && bounds.x === sent.bounds.x;
    if (stayed && record === sent.record) [sent.index, sent.stayed] = [index, true];
    else item.sent = { index, record, bounds, settled, stayed: Boolean(stayed), scope, before, after, box, pass: 0 };
  });
  return patch;
}

/**
 * @param {import("./walk.js").Walk} walk Its elements have been sent.
 * @param {boolean} leftOut
 */
export function linesOf({ items, lines }, leftOut) {
  const patch = new Patch();
  const bottom = viewportSize().height * 10;
  /** @type {Element | null} */
  let measured = null;
  let box = { x: 0, y: 0, height: 0 };
  lines.forEach((line, index) => {
    const { parts, holder, sent } = line;
    if (leftOut) return void (line.sent = null);
    if (sent && !sent.inView && items.length > MANY_ITEMS && parts.some((part) => typeof part === "number" && items[part].sent?.stayed)) {
      patch.keep(sent.index, 0, 0, line.shift);
      return void (sent.index = index);
    }
    const first = typeof parts[0] === "number" ? items[parts[0]].sent?.bounds : null;
    if (!first && holder !== measured) {
      const { x, y, height } = (measured = holder).getBoundingClientRect();
      box = { x: tenths(x), y: tenths(y), height: tenths(height) };
    }
    const { x, y, height } = first ?? box;
    const inView = y + height > 0 && y < bottom;
    if (sent?.inView === inView) patch.keep(sent.index, x - sent.x, y - sent.y, line.shift);
    else patch.add({ parts, x: x / 10, y: y / 10, in_view: inView });
    line.sent = { index, x, y, inView };
  });
  return patch;
}
