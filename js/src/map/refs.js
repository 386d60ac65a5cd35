// A ref means one element with one meaning for as long as that lasts, and is never given to another.
import { scopeHolds } from "./context.js";
import { reading } from "../dom/dom.js";
import { identify } from "../dom/hints.js";
import { roleOf } from "../dom/roles.js";

/**
 * @typedef {object} Entry
 * @property {string} ref
 * @property {Element} element
 * @property {string} role
 * @property {string} ariaRole
 * @property {string} name
 * @property {import("./context.js").Scope} scope
 * @property {{element: Element, name: string}[]} headings What its sections were called.
 */

/** @type {WeakMap<Element, Entry>} */
let byElement = new WeakMap();
/** @type {Map<string, Entry>} */
let byRef = new Map();

export function forgetRefs() {
  byElement = new WeakMap();
}

/** Forget the refs of the last map; those that still hold are issued again. */
export function beginMap() {
  byRef = new Map();
}

/**
 * @param {Omit<Entry, "ref">} found
 * @param {() => string} nextRef
 */
export function issue(found, nextRef) {
  const old = byElement.get(found.element);
  const same = old && old.role === found.role && old.name === found.name &&
    (old.scope.text === found.scope.text || scopeHolds(old.scope, old.element, old.name)) &&
    (!old.headings.length || !found.headings.length || old.headings[0].name === found.headings[0].name);
  const entry = /** @type {Entry} */ (found);
  entry.ref = same ? old.ref : nextRef();
  byElement.set(entry.element, entry);
  byRef.set(entry.ref, entry);
  return entry.ref;
}

/** Issue again the ref of an element that is known to mean the same. @param {Element} element */
export function keepRef(element) {
  const entry = byElement.get(element);
  if (entry) lend(entry);
  return entry?.ref;
}

/** Let a widget's part be called by a ref of its own, until the next map. @param {Entry} entry */
export function lend(entry) {
  byRef.set(entry.ref, entry);
}

/** @param {string} ref */
export function entryOf(ref) {
  return byRef.get(ref);
}

/** @param {Element} element */
export function mappedEntry(element) {
  const entry = byElement.get(element);
  return entry && byRef.get(entry.ref) === entry ? entry : undefined;
}

/**
 * How the element differs from what was mapped; "" when it does not.
 * @param {Entry} entry
 * @param {boolean} [withScope]
 * @param {boolean} [withRole]
 */
export function drift(entry, withScope = true, withRole = true) {
  return reading(() => {
    const { element, role, name } = entry;
    if (!element.isConnected) return "it left the page";
    if (withRole && roleOf(element) !== entry.ariaRole) return "its role changed";
    const now = identify(element, role).name;
    if (now !== name) return `it is now named ${JSON.stringify(now.slice(0, 80))}`;
    if (!withScope) return "";
    if (!scopeHolds(entry.scope, element, name)) return "the text of its row or card changed";
    const renamed = entry.headings.some((heading) =>
      identify(heading.element, roleOf(heading.element)).name !== heading.name || !heading.element.isConnected);
    return renamed ? "the heading above it changed" : "";
  });
}
