// What there is to say of a press or a copy, beyond its element.
import { CONTROL_SELECTOR, closest } from "../dom/controls.js";
import { parentOf } from "../dom/dom.js";
import { selectionAround } from "../dom/selection.js";
import { LARGE_PX, isLarge, isPage } from "../act/spots.js";

const MOST_POINTS = 200;

/** @param {number} value */
const round = (value) => Math.round(value * 10) / 10;

/** @param {MouseEvent} event */
export function modifiersOf(event) {
  return [event.ctrlKey && "Control", event.metaKey && "Meta", event.altKey && "Alt", event.shiftKey && "Shift"].filter(Boolean);
}

/** @type {(event: MouseEvent, box: DOMRect) => import("../act/spots.js").Offset} */
const offsetIn = ({ clientX, clientY }, { left, top, width, height }) =>
  ({ x: round(clientX - left), y: round(clientY - top), size: [round(width), round(height)] });

/** On a canvas, the spot is all that says what was meant. @type {(hit: Element, event: MouseEvent) => import("../act/spots.js").Offset | null} */
export function offsetOn(hit, event) {
  if (!(hit instanceof HTMLCanvasElement) || closest(parentOf(hit), (at) => at.matches(CONTROL_SELECTOR))) return null;
  return { ...offsetIn(event, hit.getBoundingClientRect()), bitmap: [hit.width, hit.height] };
}

/** The spot in a large drawing, which counts if no smaller part of it is a target. @type {typeof offsetOn} */
export function offsetInDrawing(hit, event) {
  const drawing = closest(hit, (at) => at instanceof SVGSVGElement && !at.ownerSVGElement);
  const box = drawing?.getBoundingClientRect() ?? new DOMRect();
  return Math.min(box.width, box.height) < LARGE_PX ? null : offsetIn(event, box);
}

/** A stroke's points, fewer if they are many. @param {number[][]} points */
export function thinned(points) {
  const stride = Math.ceil(points.length / MOST_POINTS);
  const kept = points.filter((_, at) => (points.length - 1 - at) % stride === 0).map((point) => point.map(round));
  return kept.filter((point, at) => String(point) !== String(kept[at - 1]));
}

/** Whether a press on it is a press on nothing: it is the page, or a large container that is no record. @param {Element} hit */
export function isBlank(hit) {
  if (isPage(hit)) return true;
  const record = closest(hit, (at) => at.matches("tr,li,article,[role=row],[role=listitem]"));
  return !record && isLarge(hit) && hit.querySelector(CONTROL_SELECTOR) !== null;
}

/**
 * The selected text, the element that holds it, and what else that holds on each side.
 * @param {Element} focus
 * @returns {{holder: Element | null, text: string, before?: string, after?: string}}
 */
export function copiedSelection(focus) {
  const selection = selectionAround(focus);
  const text = String(selection ?? "");
  if (!selection?.rangeCount || !text.trim()) return { holder: null, text };
  if (focus instanceof HTMLInputElement || focus instanceof HTMLTextAreaElement) {
    const start = focus.selectionStart ?? focus.value.indexOf(text);
    return { holder: focus, text, before: focus.value.slice(0, start), after: focus.value.slice(start + text.length) };
  }
  const range = selection.getRangeAt(0);
  // A triple click selects up to the start of the next block, so go by the text that is really in the range.
  const walker = document.createTreeWalker(range.commonAncestorContainer, NodeFilter.SHOW_TEXT);
  const texts = [];
  for (let node = /** @type {Node | null} */ (walker.root); node; node = walker.nextNode()) {
    const part = node instanceof Text && range.intersectsNode(node) &&
      node.data.slice(node === range.startContainer ? range.startOffset : 0, node === range.endContainer ? range.endOffset : undefined);
    if (part && part.trim()) texts.push(node);
  }
  const last = texts.at(-1);
  const holder = last ? closest(texts[0].parentElement, (at) => at.contains(last)) : null;
  if (!holder) return { holder, text };
  const [before, after] = [document.createRange(), document.createRange()];
  for (const side of [before, after]) side.selectNodeContents(holder);
  before.setEnd(range.startContainer, range.startOffset);
  after.setStart(range.endContainer, range.endOffset);
  return { holder, text, before: String(before), after: String(after) };
}
