// Where an element is drawn, and what a pointer at a given point would reach.
import { closest, isControl } from "./controls.js";
import { childrenOf, isWithin, parentOf, shadowOf, styleOf, viewportSize } from "./dom.js";
import { labelsOf } from "./names.js";

/**
 * The boxes an element is drawn in: one a line for wrapped text, its children's when it has none itself.
 * @param {Node} node
 * @returns {DOMRect[]}
 */
export function boxesOf(node) {
  if (node instanceof HTMLAreaElement) return areaBoxes(node);
  const own = [...(node instanceof Element ? node : rangeOver(node)).getClientRects()].filter((box) => box.width && box.height);
  if (own.length || !(node instanceof Element) || styleOf(node).display === "none") return own;
  return childrenOf(node).slice(0, 20).flatMap(boxesOf);
}

/** @type {Range | null} */
let range = null;

/**
 * One range is reused, since the document updates every live range at each change.
 * @param {Node} node
 */
export function rangeOver(node) {
  (range ??= document.createRange()).selectNode(node);
  return range;
}

/** @param {HTMLAreaElement} area */
function areaBoxes(area) {
  const map = area.closest("map");
  const image = [...document.images].find((candidate) => candidate.useMap === `#${map?.name}`)?.getBoundingClientRect();
  if (!image?.width) return [];
  const numbers = area.coords.split(/[\s,]+/).map(Number);
  const [x, y, radius] = numbers;
  const xs = /^circ/.test(area.shape) ? [x - radius, x + radius] : numbers.filter((_, at) => at % 2 === 0);
  const ys = /^circ/.test(area.shape) ? [y - radius, y + radius] : numbers.filter((_, at) => at % 2 === 1);
  if (numbers.length < 3) return [image];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [new DOMRect(image.x + left, image.y + top, Math.max(...xs) - left, Math.max(...ys) - top)];
}

/**
 * One box around the element; for a control that is hidden behind its label, the label's.
 * @param {Element} element
 */
export function boundsOf(element) {
  const box = element.getBoundingClientRect();
  if (box.width > 1 && box.height > 1) return box;
  const labels = element instanceof HTMLInputElement ? labelsOf(element).flatMap(boxesOf) : [];
  const boxes = labels.length ? labels : boxesOf(element);
  if (!boxes.length) return box;
  const [left, top] = [Math.min(...boxes.map((at) => at.left)), Math.min(...boxes.map((at) => at.top))];
  const [right, bottom] = [Math.max(...boxes.map((at) => at.right)), Math.max(...boxes.map((at) => at.bottom))];
  return new DOMRect(left, top, right - left, bottom - top);
}

/** @param {DOMRect} box */
export function inViewport(box) {
  const { width, height } = viewportSize();
  return box.top < height && box.bottom > 0 && box.right > 0 && box.left < width && box.width > 0 && box.height > 0;
}

/**
 * @param {number} x
 * @param {number} y
 */
export function elementAt(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (let root; hit && (root = shadowOf(hit)); ) {
    const inner = root.elementFromPoint(x, y);
    if (!inner || inner === hit || !root.contains(inner)) {
      // Slotted text is reported as the host; it belongs to the slot it is drawn in.
      const holds = (/** @type {DOMRect} */ box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
      const text = [...hit.childNodes].find((node) => node instanceof Text && boxesOf(node).some(holds));
      return (text && parentOf(text)) ?? hit;
    }
    hit = inner;
  }
  return hit;
}

/**
 * Whether input that lands on `hit` goes to `target` and to no other control.
 * @param {Element} hit
 * @param {Element} target
 */
export function reaches(hit, target) {
  if (hit === target) return true;
  const surfaces = [target, ...labelsOf(target)];
  for (let at = /** @type {Element | null} */ (hit); at; at = parentOf(at)) {
    if (surfaces.includes(at)) return true;
    if (isControl(at) && !surfaces.some((surface) => isMerePart(at, surface))) break;
  }
  return isSkin(hit, target);
}

/**
 * A control inside another is a part of it when it stands for the same thing, as the link in a menu item does.
 * @param {Element} inner
 * @param {Element} outer
 */
function isMerePart(inner, outer) {
  if (!isWithin(inner, outer)) return false;
  if (outer instanceof HTMLSelectElement) return true;
  // A shape with no role and no words is no target of its own, so it can be reached only through its drawing.
  if (outer instanceof SVGSVGElement && inner instanceof SVGGeometryElement && !inner.role && !inner.ariaLabel) return true;
  if (outer.role === "combobox" && inner instanceof HTMLInputElement) return true;
  if (outer instanceof HTMLLabelElement && inner.matches("a[href],button")) return false;
  const text = inner.ariaLabel ?? inner.textContent?.trim();
  if (text) return text === (outer.ariaLabel ?? outer.textContent?.trim());
  const [small, large] = [inner.getBoundingClientRect(), outer.getBoundingClientRect()];
  return small.width * small.height > large.width * large.height * 0.8;
}

/**
 * Styled fields hide behind a decoration that shares their small wrapper; text can let clicks through to its parent.
 * @param {Element} hit
 * @param {Element} target
 */
function isSkin(hit, target) {
  if (styleOf(target).pointerEvents === "none" && !isControl(target) && hit === parentOf(target)) return true;
  if (!(target instanceof HTMLInputElement) || /^(submit|button|image|reset)$/.test(target.type)) return false;
  let levels = 3;
  const wrapper = closest(parentOf(target), (at) => !levels-- || isWithin(hit, at));
  if (!wrapper || levels < 0 || wrapper === document.body || wrapper === document.documentElement) return false;
  const tallest = Math.max(target.getBoundingClientRect().height, 24) + 40;
  const inner = closest(hit, (at) => at === wrapper || isControl(at));
  return inner === wrapper && wrapper.querySelectorAll("input:not([type=hidden]),select,textarea").length === 1 &&
    wrapper.getBoundingClientRect().height <= tallest && hit.getBoundingClientRect().height <= tallest;
}

const SPOTS = [0.5, 0.25, 0.75, 0.08, 0.92];

/**
 * A point at which a pointer reaches the target, else what is in the way.
 * @param {Element} target
 * @param {number} [spots] How many positions to try along each axis.
 * @returns {{x: number, y: number} | {blocker: Element | null}}
 */
export function pointOn(target, spots = SPOTS.length) {
  let blocker = null;
  const window = viewportSize();
  const tried = SPOTS.slice(0, spots);
  for (const surface of [target, ...labelsOf(target)]) {
    for (const box of boxesOf(surface)) {
      if (!inViewport(box) || (box.width <= 1 && box.height <= 1)) continue;
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [Math.min(box.right, window.width) - left, Math.min(box.bottom, window.height) - top];
      for (const down of tried) {
        for (const across of tried) {
          // Whole pixels, because events and hit tests round fractions differently.
          const [x, y] = [Math.floor(left + width * across), Math.floor(top + height * down)];
          const hit = elementAt(x, y);
          if (hit && reaches(hit, target)) return { x, y };
          blocker ??= hit;
        }
      }
    }
  }
  return { blocker };
}

/**
 * Whether a scrolling or clipping ancestor hides the middle of the box.
 * @param {Element} element
 * @param {DOMRect} box
 * @param {RegExp} [overflow] The kinds of overflow that count.
 */
export function isClipped(element, box, overflow = /hidden|clip|auto|scroll/) {
  const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
  for (let at = parentOf(element); at && at !== document.body; at = parentOf(at)) {
    const style = styleOf(at);
    if (style.overflow !== "visible" && style.display !== "contents") {
      const frame = at.getBoundingClientRect();
      if (overflow.test(style.overflowX) && (x < frame.left || x > frame.right)) return true;
      if (overflow.test(style.overflowY) && (y < frame.top || y > frame.bottom)) return true;
    }
    if (style.position === "fixed") break;
  }
  return false;
}

/**
 * Whether no scrolling would show the element to a person: an off-canvas menu, a collapsed panel.
 * @param {Element} element
 */
export function isOutOfSight(element) {
  const box = boundsOf(element);
  if (box.width <= 1 || box.height <= 1) return true;
  if (box.right + scrollX <= 0 && styleOf(document.documentElement).direction === "ltr" && !isClipped(element, box)) return true;
  return closest(parentOf(element), (at) => {
    const style = styleOf(at);
    if (style.position === "fixed" && at.clientWidth > 0 && at.clientHeight > 0 && !inViewport(at.getBoundingClientRect())) return true;
    return /hidden|clip/.test(style.overflow) && !/inline$|contents/.test(style.display) && at !== document.body &&
      (at.clientHeight === 0 || at.clientWidth === 0) && at !== document.documentElement;
  }) !== null;
}
