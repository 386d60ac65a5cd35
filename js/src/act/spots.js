// Where on an element to press when its middle will not do: at an offset, or on its own blank space.
import { CONTROL_SELECTOR, closest } from "../dom/controls.js";
import { parentOf, viewportSize } from "../dom/dom.js";
import { elementAt, reaches } from "../dom/geometry.js";

/** @typedef {{x: number, y: number, size?: number[] | null, bitmap?: number[] | null}} Offset */

/** On anything larger, the middle may be far from what was meant. */
export const LARGE_PX = 120;
const SHARES = [0.99, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.01];

/** @param {Element | null} element */
export function isPage(element) {
  return element !== null && (element === document.body || element === document.documentElement);
}

/** @type {(hit: Element | null, target: Element) => boolean} */
export function isOwnSpace(hit, target) {
  return hit === target || (isPage(hit) && isPage(target));
}

/** A point at which a pointer meets the element and nothing in it. @param {Element} target */
export function blankSpot(target) {
  const page = new DOMRect(0, 0, document.documentElement.clientWidth, Math.min(innerHeight, document.documentElement.clientHeight || innerHeight));
  const box = isPage(target) ? page : target.getBoundingClientRect();
  const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
  const [width, height] = [Math.min(box.right, page.width) - left, Math.min(box.bottom, page.height) - top];
  for (const down of SHARES) {
    for (const across of SHARES) {
      const [x, y] = [Math.floor(left + width * across), Math.floor(top + height * down)];
      if (isOwnSpace(elementAt(x, y), target)) return { x, y };
    }
  }
  return null;
}

/**
 * How much larger the element is drawn than when the offset was taken. Null if what it shows may have been laid out anew.
 * @type {(target: Element, offset: Offset) => number[] | null}
 */
export function scaleOf(target, { size, bitmap }) {
  const { width, height } = target.getBoundingClientRect();
  if (!size || (Math.abs(width - size[0]) <= 1 && Math.abs(height - size[1]) <= 1)) return [1, 1];
  const samePicture = target instanceof HTMLCanvasElement && bitmap?.[0] === target.width && bitmap[1] === target.height;
  return samePicture ? [width / size[0], height / size[1]] : null;
}

/** @type {(target: Element, offset: {x: number, y: number}) => boolean} */
export function isInside(target, { x, y }) {
  const { width, height } = target.getBoundingClientRect();
  return x >= 0 && y >= 0 && x <= width && y <= height;
}

/** Whether the hit is on a control inside the container. @type {(hit: Element, container: Element) => boolean} */
function isWithinControl(hit, container) {
  return closest(hit, (at) => at === container || at.matches(`${CONTROL_SELECTOR},label`)) !== container;
}

/**
 * The point at an offset from the element's corner, scrolled into the clear. Null if it does not reach the element.
 * @type {(target: Element, offset: {x: number, y: number}) => {x: number, y: number} | null}
 */
export function spotAt(target, offset) {
  if (!isInside(target, offset)) return null;
  const point = () => {
    const box = target.getBoundingClientRect();
    return { x: box.left + offset.x, y: box.top + offset.y };
  };
  const centre = () => scrollBy({ left: point().x - viewportSize().width / 2, top: point().y - viewportSize().height / 2, behavior: "instant" });
  const align = (/** @type {ScrollLogicalPosition} */ block) => () => target.scrollIntoView({ block, inline: block, behavior: "instant" });
  for (const scroll of [() => {}, align("center"), centre, align("start"), align("end")]) {
    scroll();
    const found = point();
    const hit = elementAt(Math.floor(found.x), Math.floor(found.y));
    if (hit && (isPage(target) ? isPage(hit) : reaches(hit, target) && (target.matches(`${CONTROL_SELECTOR},label`) || !isWithinControl(hit, target)))) return found;
  }
  return null;
}

/** The native box that an element labels, or may be drawn in place of: the only one near it. @param {Element} element */
export function boxBeside(element) {
  const control = element.closest("label")?.control;
  if (control) return control.matches("input[type=checkbox]") ? /** @type {HTMLInputElement} */ (control) : null;
  for (let at = /** @type {Element | null} */ (element), levels = 4; at && levels--; at = parentOf(at)) {
    const boxes = at.querySelectorAll("input[type=checkbox]");
    if (boxes.length) return boxes.length === 1 ? /** @type {HTMLInputElement} */ (boxes[0]) : null;
  }
  return null;
}

/** Whether it fills a good part of the window. @param {Element} element */
export function isLarge(element) {
  const { width, height } = element.getBoundingClientRect();
  return width * height > (innerWidth * innerHeight) / 4;
}
