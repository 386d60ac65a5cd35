// How a list lies in what scrolls it: whether it leaves room for rows that it does not draw, and how to reach them.
import { closest } from "../dom/controls.js";
import { childrenOf, parentOf, styleOf } from "../dom/dom.js";
import { boxOf } from "./table.js";

const PICTURES = "img,svg,canvas,video,iframe,input";
// The last drawn row stays this far down the view, so that each view overlaps the one before.
const OVERLAP = 0.3;

function root() {
  return document.scrollingElement ?? document.documentElement;
}

/**
 * A virtual list may hide its overflow and draw a scroll bar of its own.
 * @param {Element} row
 */
export function scrollerOf(row) {
  const scroller = closest(parentOf(row), (at) => at.clientHeight > 0 && at.scrollHeight > at.clientHeight + 1 &&
    (/auto|scroll/.test(styleOf(at).overflowY) || (styleOf(at).overflowY === "hidden" && at.scrollHeight > at.clientHeight * 1.5)));
  // The body's overflow is the window's, unless the root has its own.
  return !scroller || scroller === document.documentElement ||
    (scroller === document.body && styleOf(document.documentElement).overflowY === "visible") ? root() : scroller;
}

/** @param {Element} row */
function sideScrollerOf(row) {
  return closest(row, (at) => at.scrollWidth > at.clientWidth + 1 && (at === root() || /auto|scroll/.test(styleOf(at).overflowX)));
}

/** @param {Element} scroller */
export function viewTop(scroller) {
  return scroller === root() ? 0 : scroller.getBoundingClientRect().top;
}

/**
 * The blank room for more rows above and below those that are drawn, in views.
 * @param {Element[]} rows
 * @param {Element} scroller
 */
function roomAround(rows, scroller) {
  const middle = rows[rows.length >> 1];
  const boxes = [rows[0], rows[rows.length - 1]].map(boxOf);
  const room = Math.max(boxOf(middle).height * 2, 100);
  let [top, bottom] = [boxes[0].top, boxes[1].bottom];
  let [placed, above, below] = [false, 0, 0];
  const inViews = (/** @type {number} */ blank) => (blank > room ? blank / scroller.clientHeight : 0);
  // Further out, blank room is the page's layout, unless the rows are placed by hand.
  for (let at = middle, level = 0; at !== scroller && level < (placed ? 5 : scroller === root() ? 1 : 3); level++) {
    const holder = parentOf(at);
    if (!holder) break;
    placed ||= styleOf(at).position === "absolute" || styleOf(at).transform !== "none";
    for (const child of childrenOf(holder)) {
      if (!(child instanceof Element) || child === at || !(child.textContent?.trim() || child.matches(PICTURES) || child.querySelector(PICTURES))) continue;
      const box = child.getBoundingClientRect();
      if (box.height) [top, bottom] = [Math.min(top, box.top), Math.max(bottom, box.bottom)];
    }
    const box = holder.getBoundingClientRect();
    const [start, height] = holder === scroller ? [viewTop(scroller) - scroller.scrollTop, scroller.scrollHeight] : [box.top, box.height];
    if (height > scroller.clientHeight + 1) [above, below] = [inViews(top - start), inViews(start + height - bottom)];
    if (above || below) break;
    at = holder;
  }
  return { above, below };
}

/**
 * How the drawn rows lie. Moves go by this and not by the rows, which the page may have replaced since.
 * @param {Element[]} rows
 * @param {Element} scroller
 */
export function layoutOf(rows, scroller) {
  const reach = boxOf(rows[rows.length - 1]).top - viewTop(scroller) + scroller.scrollTop;
  return { scroller, sideScroller: sideScrollerOf(rows[rows.length >> 1]), reach, ...roomAround(rows, scroller) };
}

/** @typedef {ReturnType<typeof layoutOf>} Layout */

/** Scroll on to the last drawn row, and once that is in view, beyond it. @param {Layout} layout */
export function advance({ scroller, reach, above, below }) {
  const view = scroller.clientHeight;
  const toLast = reach - scroller.scrollTop - view * OVERLAP;
  const beyond = above || below ? view / 2 : scroller.scrollHeight;
  scroller.scrollBy({ top: toLast >= 1 ? toLast : beyond, behavior: "instant" });
}
