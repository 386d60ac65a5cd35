// Every match of a target, each read as a row of named fields.
import { checkedOf, closest, valueOf } from "../dom/controls.js";
import { allRoots } from "../dom/discovery.js";
import { childrenOf, styleOf } from "../dom/dom.js";
import { identify } from "../dom/hints.js";
import { bySelector } from "../map/probes.js";
import { roleOf } from "../dom/roles.js";
import { isHeading } from "./table.js";
import { TEXT_LIMIT, cellValue, outermost } from "./cells.js";
import { plain, textOf } from "../dom/text.js";

/** @typedef {{roles: string[], name?: string, context?: string, selector?: string, what?: string}} Wanted */

/**
 * @param {Element} element
 * @param {Element[]} [found]
 */
function descendants(element, found = []) {
  for (const child of childrenOf(element)) {
    if (!(child instanceof Element)) continue;
    found.push(child);
    descendants(child, found);
  }
  return found;
}

/** @param {Element} element */
function isShown(element) {
  return element.checkVisibility({ visibilityProperty: true }) || styleOf(element).display === "contents";
}

/**
 * @param {Element[]} elements
 * @param {Wanted} wanted
 */
function fitting(elements, { roles, name }) {
  const ofRole = roles.length ? elements.filter((element) => roles.includes(roleOf(element))) : elements;
  if (!name) return ofRole;
  const named = ofRole.filter((element) => plain(identify(element, roleOf(element)).name) === plain(name));
  const found = named.length ? named : ofRole.filter((element) => plain(textOf(element)) === plain(name));
  return found.filter((element) => !found.some((inner) => inner !== element && element.contains(inner)));
}

/**
 * Whether the item says the words, or lies in a part of the page that is called so.
 * @param {Element} item
 * @param {string} context
 */
function isIn(item, context) {
  const wanted = plain(context);
  const titled = (/** @type {Element | null} */ title) => title !== null && roleOf(title) === "heading" && plain(textOf(title)) === wanted;
  return ` ${plain(textOf(item, 10_000))} `.includes(` ${wanted} `) || closest(item, (at) =>
    titled(at.previousElementSibling) || titled(at.firstElementChild) || plain(identify(at, roleOf(at)).name) === wanted) !== null;
}

/** @param {Wanted} wanted */
export function matchesOf(wanted) {
  const pool = wanted.selector ? bySelector(allRoots(), wanted.selector) ?? [] : descendants(document.documentElement);
  return fitting(pool, wanted).filter((item) => isShown(item) && !(item.matches("tr,[role=row]") && isHeading(item)) &&
    (!wanted.context || isIn(item, wanted.context)));
}

/**
 * @param {Element} element
 * @param {string} what
 */
function valueIn(element, what) {
  if (what === "@value") return valueOf(element, roleOf(element), TEXT_LIMIT) ?? element.getAttribute("value");
  if (what.startsWith("@")) return element.getAttribute(what.slice(1));
  const role = roleOf(element);
  const state = what === "value" ? checkedOf(element, role) ?? valueOf(element, role, TEXT_LIMIT) : undefined;
  return state ?? (element instanceof HTMLImageElement ? element.alt : cellValue(element));
}

/**
 * The different values that a field has in an item. More than one is a tie.
 * @param {Element} item
 * @param {Wanted} field
 */
export function valuesOf(item, field) {
  const { selector, what = "text" } = field;
  let found = [item];
  if (selector || field.name || field.roles.length) {
    let pool = selector ? [...item.querySelectorAll(selector)] : descendants(item);
    if (selector && !pool.length) pool = outermost(item, (inner) => inner.matches(selector));
    // An attribute may be kept on an element that is not drawn.
    found = fitting(pool, field).filter((element) => isShown(element) || (selector && what !== "text"));
    if (!found.length && (!selector || item.matches(selector))) found = fitting([item], field);
  }
  return [...new Set(found.map((element) => valueIn(element, what)))];
}
