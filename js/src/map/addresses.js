// An element's path and CSS selector, worked out only for those that the map lists.
import { shadowOf } from "../dom/dom.js";

/**
 * @typedef {object} Place An element that a walk came to.
 * @property {Element} element
 * @property {string} tag
 * @property {number} nth
 * @property {Place | null} parent
 * @property {string} path
 * @property {string} selector
 * @property {import("../dom/dom.js").Look} look
 * @property {number} size How many places it and those inside it are.
 * @property {import("./spans.js").Span | null} span
 */

/**
 * @param {Place} place
 * @returns {string}
 */
export function pathOf(place) {
  return (place.path ||= `${place.parent ? pathOf(place.parent) : ""}/${place.tag}[${place.nth}]`);
}

/**
 * From the nearest id down. ` >> ` enters a shadow root, as in Playwright.
 * @param {Place} place
 * @returns {string}
 */
export function selectorOf(place) {
  return (place.selector ||= build(place));
}

/** @param {Place} place */
function build({ element, tag, nth, parent }) {
  if (!parent || tag === "body") return tag;
  const id = element.getAttribute("id");
  const root = id ? /** @type {Document | ShadowRoot} */ (element.getRootNode()) : null;
  if (id && root?.getElementById(id) === element) {
    const host = "host" in root ? ancestor(parent, root.host) : null;
    return `${host ? `${selectorOf(host)} >> ` : ""}#${CSS.escape(id)}`;
  }
  const name = /^[a-z\d-]+$/.test(tag) ? tag : CSS.escape(tag);
  const host = parent.tag === "slot" && element.parentElement !== parent.element ? ancestor(parent, element.parentElement) : null;
  if (!host) return `${selectorOf(parent)}${shadowOf(parent.element) ? " >> " : " > "}${name}:nth-of-type(${nth})`;
  // A slotted element lives among its host's children, not its slot's.
  const own = [...host.element.children].filter((other) => other.localName === tag).indexOf(element) + 1;
  return `${selectorOf(host)} > ${name}:nth-of-type(${own})`;
}

/**
 * @param {Place | null} place
 * @param {Element | null} element
 */
function ancestor(place, element) {
  while (place && place.element !== element) place = place.parent;
  return place;
}
