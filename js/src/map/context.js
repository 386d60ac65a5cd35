// The row, card or dialog that gives an element its meaning, and whether it still says the same.
import { FIELD_ROLES, isPassword, takesText } from "../dom/controls.js";
import { isWithin, parentOf } from "../dom/dom.js";
import { rangeOver } from "../dom/geometry.js";
import { segmentsOf } from "../dom/text.js";

/**
 * @typedef {object} Scope
 * @property {Node[]} nodes
 * @property {string} text
 * @property {"exact" | "words" | "none"} binds How much of the text must remain for the element to mean the same.
 * @property {Node | null} [after] For loose text beside the element: the node that came before the element.
 * @property {Element} [holder]
 */
/**
 * @typedef {object} Placed
 * @property {Element} element
 * @property {string} role
 * @property {string} name
 * @property {Element | null} row
 * @property {Element | null} dialog
 * @property {Scope} scope
 * @property {string} outer The text of a row that it shares with a twin.
 * @property {Basis | null} basis
 */
/**
 * What a scope was worked out from. While none of it changes, the scope is kept.
 * @typedef {object} Basis
 * @property {Node[]} read
 * @property {Element | null} holder The largest part of the page that has it and none of its twins; null with no twin.
 * @property {number} twins How many they were, with itself.
 */

/** @type {Scope} */
export const NO_SCOPE = { nodes: [], text: "", binds: "none" };
const TEXT_LIMIT = 300;
// A toolbar's count of ticked rows changes with each tick, and its buttons mean the same.
const TALLY = /\d+( of \d+)? (\w+ )?selected/i;

/** Of the item being placed. Null once it has used what changes with no mutation: a value or a position. @type {Basis | null} */
let basis = null;

/** @param {Node[]} nodes */
function read(nodes) {
  basis?.read.push(...nodes);
  return segmentsOf(nodes);
}

/**
 * @param {Node[]} nodes
 * @param {string} name The element's own name, which says nothing about where it is.
 */
function contextText(nodes, name) {
  const { parts } = read(nodes);
  const own = parts.indexOf(name);
  const text = (own < 0 ? parts : parts.toSpliced(own, 1)).join(" | ");
  return text.length > TEXT_LIMIT ? text.slice(0, TEXT_LIMIT).replace(/\S*$/, "…").toWellFormed() : text;
}

/**
 * A row of an editable table may be named by nothing but its fields.
 * @param {Node[]} nodes
 * @param {Element} element
 * @param {string} name
 */
function scopeText(nodes, element, name) {
  const text = contextText(nodes, name);
  if (/\p{L}/u.test(text) || nodes.length !== 1 || !(nodes[0] instanceof Element)) return text;
  if (!nodes[0].firstElementChild || nodes[0] === element || nodes[0].matches("dialog,form") || nodes[0].querySelector("form")) return text;
  const field = [...nodes[0].querySelectorAll("input")].find(takesText);
  if (field) basis = null;
  const value = field && field !== element && !isPassword(field) ? field.value.slice(0, 80).toWellFormed() : "";
  return text && value ? `${text} | ${value}` : text || value;
}

/**
 * @param {Placed} item
 * @param {Node[]} nodes
 * @param {Scope["binds"]} binds
 * @returns {Scope | null}
 */
function scopeOf(item, nodes, binds) {
  const text = scopeText(nodes, item.element, item.name);
  return text ? { nodes, text, binds } : null;
}

/**
 * Whether a sibling is built like this element, as cards and rows are.
 * @param {Element} element
 */
function repeats(element) {
  const kind = element.classList[0];
  for (const each of [element, element.previousElementSibling, element.nextElementSibling]) if (each) basis?.read.push(each);
  const alike = (/** @type {Element | null} */ other) =>
    other?.localName === element.localName && other.classList[0] === kind &&
    (kind !== undefined || element.localName.includes("-") ||
      other.firstElementChild?.localName === element.firstElementChild?.localName);
  return alike(element.previousElementSibling) || alike(element.nextElementSibling);
}

/** @param {Placed} item */
function placeSingle(item) {
  const field = FIELD_ROLES.has(item.role);
  if (item.row && (item.row.localName !== "li" || !read([item.row]).cut)) {
    const row = scopeOf(item, [item.row], field && item.row.localName === "li" ? "none" : "words");
    if (row) return row;
  }
  if (item.role === "link" && item.row) return NO_SCOPE;
  let nearest = null;
  let at = parentOf(item.element);
  for (let levels = 4; at && levels-- && at !== document.documentElement; at = parentOf(at)) {
    const card = at.hasAttribute("class") && repeats(at);
    if (!card && (nearest || field || item.role === "link")) continue;
    if (read([at]).cut) break;
    const scope = scopeOf(item, [at], field || at === document.body ? "none" : "words");
    if (scope && card && !nearest) return scope;
    nearest ??= scope;
  }
  return nearest ?? (item.dialog && scopeOf(item, [item.dialog], field ? "none" : "words")) ?? NO_SCOPE;
}

/**
 * For twins that are plain siblings: the text on the same line, else the text above.
 * @param {Element} holder
 * @param {Map<Node, number>} twinsInside
 * @returns {Node[]}
 */
function textAround(holder, twinsInside) {
  basis = null;
  const box = holder.getBoundingClientRect();
  const onLine = (/** @type {Node} */ node) => {
    const other = (node instanceof Element ? node : rangeOver(node)).getBoundingClientRect();
    return other.height > 0 && other.top < box.bottom - 2 && other.bottom > box.top + 2;
  };
  /** @type {(from: Node, side: "previousSibling" | "nextSibling") => {nodes: Node[], twin: Node | null}} */
  const run = (from, side) => {
    const nodes = [];
    let node = from[side];
    for (let steps = 12; node && !twinsInside.has(node) && steps--; node = node[side])
      if (read([node]).parts.length) nodes.push(node);
    return { nodes: side === "nextSibling" ? nodes : nodes.reverse(), twin: node && twinsInside.has(node) ? node : null };
  };
  const before = run(holder, "previousSibling");
  const after = run(holder, "nextSibling");
  const [left, right] = [before.nodes.filter(onLine), after.nodes.filter(onLine)];
  if (!left.length && !right.length) {
    const heading = before.nodes.findLastIndex((node) => /^H\d$/.test(node.nodeName));
    return before.nodes.slice(Math.max(heading, 0));
  }
  if (![before.twin, after.twin].some((twin) => twin && onLine(twin))) return [...left, ...right];
  // Several on one line: the first shows which side the text belongs to.
  let first = before;
  for (let steps = 50; first.twin && onLine(first.twin) && steps--; ) first = run(first.twin, "previousSibling");
  return first.nodes.some(onLine) ? left : right;
}

/**
 * @param {Placed} item
 * @param {Element | null} holder
 * @param {Set<Node> | undefined} touched
 * @param {() => Scope} find
 */
function placeUnlessKept(item, holder, touched, find) {
  if (item.basis?.holder === holder && isUntouched(item, touched)) return;
  basis = { read: [], holder, twins: 1 };
  item.outer = "";
  item.scope = find();
  item.basis = basis;
  basis = null;
}

/** @type {(item: Placed, touched?: Set<Node>) => boolean} */
function isUntouched({ basis: was }, touched) {
  return Boolean(touched && was && !was.read.some((node) => touched.has(node)));
}

/**
 * @param {Placed[]} twins
 * @param {Set<Node>} [touched]
 */
function placeTwins(twins, touched) {
  if (twins.every((item) => item.basis?.twins === twins.length && isUntouched(item, touched))) return;
  /** @type {Map<Node, number>} */
  const twinsInside = new Map();
  for (const { element } of twins) {
    for (let at = /** @type {Element | null} */ (element); at; at = parentOf(at)) {
      const count = twinsInside.get(at) ?? 0;
      if (count > 1) break;
      twinsInside.set(at, count + 1);
    }
  }
  for (const item of twins) {
    // Outermost first: the parts of the page that hold this twin and no other.
    const own = [item.element];
    for (let at = parentOf(item.element); at && twinsInside.get(at) === 1; at = parentOf(at)) own.unshift(at);
    placeUnlessKept(item, own[0], touched, () => placeTwin(item, own, twinsInside));
    if (item.basis) item.basis.twins = twins.length;
  }
}

/**
 * @param {Placed} item
 * @param {Element[]} own
 * @param {Map<Node, number>} twinsInside
 * @returns {Scope}
 */
function placeTwin(item, own, twinsInside) {
  const ownRow = item.row && twinsInside.get(item.row) === 1;
  const row = item.row && ownRow ? scopeOf(item, [item.row], "exact") : null;
  if (row) return row;
  const holder = own[0];
  const inner = own.slice(0, -1);
  const card = inner.find((at) => repeats(at) && !read([at]).cut && scopeText([at], item.element, item.name));
  const scope = (card && scopeOf(item, [card], "exact")) ??
    (inner.length && !read([holder]).cut ? scopeOf(item, [holder], "exact") : null) ??
    (inner.length ? placeSingleWithin(item, holder) : null);
  // Links in running text repeat all the time, and measuring the words around each would cost more than the map.
  const prose = item.role === "link" && (holder.parentElement?.childElementCount ?? 0) > 40;
  if (!scope && holder.parentElement) basis?.read.push(holder.parentElement);
  const loose = scope || prose ? null : scopeOf(item, textAround(holder, twinsInside), "exact");
  if (item.row && !ownRow && !read([item.row]).cut) item.outer = contextText([item.row], item.name);
  return scope ?? (loose ? { ...loose, holder, after: holder.previousSibling } : NO_SCOPE);
}

/**
 * In a holder too long to quote: the largest part around the twin that can be quoted, else how the holder begins.
 * @param {Placed} item
 * @param {Element} holder
 */
function placeSingleWithin(item, holder) {
  if (repeats(holder)) return scopeOf(item, [holder], "exact");
  let best = null;
  for (let at = parentOf(item.element); at && at !== holder && !read([at]).cut; at = parentOf(at)) best = at;
  return (best && scopeOf(item, [best], "exact")) ?? scopeOf(item, [holder], "words");
}

/**
 * Give each item its scope.
 * @param {Placed[]} items
 * @param {Set<Node>} [touched] What has changed since some of them were last placed.
 */
export function place(items, touched) {
  for (const ofRole of Map.groupBy(items, (item) => item.role).values()) {
    for (const group of Map.groupBy(ofRole, (item) => item.name).values()) {
      if (group.length > 1) placeTwins(group, touched);
      else placeUnlessKept(group[0], null, touched, () => placeSingle(group[0]));
    }
  }
}

/**
 * Whether the element is still in the scope it was mapped in, and that scope still says the same.
 * @param {Scope} scope
 * @param {Element} element
 * @param {string} name
 */
export function scopeHolds(scope, element, name) {
  if (scope.binds === "none") return true;
  if (scope.holder ? scope.holder.previousSibling !== scope.after || !scope.nodes.every((node) => node.isConnected)
    : !isWithin(element, scope.nodes[0])) return false;
  const text = scopeText(scope.nodes, element, name);
  if (text === scope.text) return true;
  if (scope.binds === "exact") return false;
  // Beside a field, numbers count characters or add up prices; elsewhere they name things.
  const counts = !/^(TR|LI)$/.test(scope.nodes[0].nodeName) &&
    [.../** @type {Element} */ (scope.nodes[0]).querySelectorAll("input,textarea,select")]
      .some((field) => field.localName === "select" || takesText(field));
  const wordsOf = (/** @type {string} */ from) => from.replace(TALLY, "").split(/[\s|]+/).filter(Boolean).filter((word) => !counts || /\p{L}/u.test(word));
  const now = new Set(wordsOf(text));
  return wordsOf(scope.text).every((word) => now.has(word) || word.endsWith("…"));
}

/**
 * Whether a scope that has changed is still about the same record: its title stays, and in a row or a card all other
 * cells but one. Anything else is a part of the page, which a menu's entry may replace.
 * @param {Scope} scope
 * @param {Element} element
 * @param {string} name
 */
export function keepsItsRecord(scope, element, name) {
  if (!scope.nodes.length || !scope.nodes.every((node) => node.isConnected)) return false;
  const [was, now] = [scope.text, scopeText(scope.nodes, element, name)].map((text) => text.split(" | "));
  const title = was.findIndex((cell) => /\p{L}/u.test(cell));
  const lost = was.filter((cell) => !now.includes(cell));
  const [node] = scope.nodes;
  const record = !(node instanceof Element) || /^(tr|li)$/.test(node.localName) || (node.hasAttribute("class") && repeats(node));
  return title >= 0 && (lost.length <= 1 || !record) && was.slice(0, title + 1).every((cell) => now.includes(cell));
}
