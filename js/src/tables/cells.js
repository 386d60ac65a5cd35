// What one cell holds: its text, with the boxes and fields in it.
import { checkedOf, valueOf } from "../dom/controls.js";
import { childrenOf, lookOf, shadowOf, squeeze } from "../dom/dom.js";
import { labelsOf } from "../dom/names.js";
import { UNDRAWN, isInline, textOf } from "../dom/text.js";

export const TEXT_LIMIT = 1_000_000;
const BOXES = "input[type=checkbox],input[type=radio],[role=checkbox],[role=switch],[role=radio]";
const FIELDS = "input:not([type=hidden]),select,textarea,progress,meter,[aria-valuenow]:not([role=separator])";

/**
 * The elements drawn inside one that pass the test, without looking inside those.
 * @param {Element} element
 * @param {(element: Element) => boolean} test
 * @param {Element[]} [found]
 */
export function outermost(element, test, found = []) {
  for (const child of childrenOf(element)) {
    if (!(child instanceof Element)) continue;
    if (test(child)) found.push(child);
    else outermost(child, test, found);
  }
  return found;
}

/** @param {Element} box */
function isTicked(box) {
  return Boolean(checkedOf(box, box.role ?? ""));
}

/** Text that only a screen reader gets names the control beside it, and is no data. @param {Element} element */
function isCaption(element) {
  if (lookOf(element).style.position !== "absolute" || element.querySelector(BOXES)) return false;
  const { width, height } = element.getBoundingClientRect();
  return width <= 1 && height <= 1;
}

/**
 * @param {Node} node
 * @param {(box: Element) => string} ofBox
 * @returns {string}
 */
function withFields(node, ofBox) {
  if (!(node instanceof Element)) return node instanceof Text ? node.data : "";
  if (node.matches(BOXES)) return ` ${ofBox(node)} ${textOf(node)} `;
  if (UNDRAWN.has(node.localName) || !lookOf(node).visible || isCaption(node)) return "";
  if (node instanceof HTMLProgressElement || node instanceof HTMLMeterElement) return ` ${node.value} `;
  // A styled drop-down shows its label, and keeps a code in a field that nobody sees.
  if (node.matches(FIELDS)) return node.ariaHidden === "true" ? "" : ` ${valueOf(node, "", TEXT_LIMIT) ?? node.getAttribute("value") ?? ""} `;
  const inner = childrenOf(node).map((child) => withFields(child, ofBox)).join("");
  return isInline(lookOf(node).display) ? inner : ` ${inner} `;
}

/** @param {Element} cell */
function pictured(cell) {
  const picture = cell.querySelector("img[alt]:not([alt='']),[role=img][aria-label],svg[aria-label],svg > title,i[title],span[title]");
  return squeeze(picture?.getAttribute("alt") ?? picture?.ariaLabel ?? picture?.getAttribute("title") ?? picture?.textContent ?? "");
}

/**
 * A box alone is true or false, and a choice of radio buttons is the chosen one's label.
 * @param {Element} cell
 * @returns {string | boolean}
 */
export function cellValue(cell) {
  if (cell.matches(BOXES)) return isTicked(cell);
  if (cell.matches("input,select,textarea")) return valueOf(cell, "", TEXT_LIMIT) ?? cell.getAttribute("value") ?? "";
  const controls = cell.firstElementChild || shadowOf(cell) ? outermost(cell, (inner) => inner.matches(`${BOXES},${FIELDS}`)) : [];
  if (!controls.length) return textOf(cell, TEXT_LIMIT) || pictured(cell);
  const boxes = controls.filter((control) => control.matches(BOXES));
  if (boxes.length > 1 && boxes.every((box) => box.matches("[type=radio],[role=radio]"))) {
    const chosen = boxes.find(isTicked);
    if (!chosen) return "";
    return textOf(labelsOf(chosen)[0] ?? chosen) || chosen.ariaLabel || (chosen.getAttribute("value") ?? "true");
  }
  if (boxes.length === 1 && !squeeze(withFields(cell, () => ""))) return isTicked(boxes[0]);
  return squeeze(withFields(cell, (box) => (isTicked(box) ? "[x]" : "[ ]"))).toWellFormed();
}

/**
 * What the markup tells a row from its twins by: where it links to, and its keys.
 * @param {Element} row
 */
export function marksOf(row) {
  const marks = [...row.attributes].filter(({ name }) => /(^|-)(id|key|pk)$/.test(name)).map(({ name, value }) => `${name}=${value}`);
  for (const link of [row, ...row.querySelectorAll("a[href]")])
    if (link instanceof HTMLAnchorElement) marks.push(link.pathname, link.hash, ...link.search.slice(1).split("&"));
  for (const box of row.querySelectorAll("input[type=checkbox][value]")) marks.push(`box=${box.getAttribute("value")}`);
  return [...new Set(marks)];
}
