// Which hover brought an element into view, and which scrolling brought rows into being. Only those are worth a step.
import { CONTROL_SELECTOR, closest } from "../dom/controls.js";
import { isWithin, parentOf } from "../dom/dom.js";

// Menus that wait to be sure of the pointer open within this time.
const INTENT_MS = 1000;
const SCAN_HOVERING_MS = 60;
const SCAN_IDLE_MS = 300;
const WHOLE_PAGE_UP_TO = 2500;
const ADJACENT_PX = 24;

/** @type {WeakSet<Element>} */
let visible = new WeakSet();
/** @type {WeakMap<Element, Element>} From what appeared to what was hovered. */
let openers = new WeakMap();
/** @type {{element: Element, at: number} | null} Null once a press or a key may be the cause instead. */
let hovered = null;
let resting = "";
let scanned = false;
let changed = false;
let timer = 0;
/** @typedef {{scroller: Element, from: number, stops: number[], height: number}} Scrolling */
/** @type {Scrolling | null} */
let scrolling = null;
/** @type {WeakSet<Node> | null} What has been added to the page since the wheel first turned. */
let arrivals = null;

/** @param {Element} element */
function shows(element) {
  if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
  const holder = element.closest("ul,ol,menu,[role=menu]");
  if (holder && !holder.clientHeight && getComputedStyle(holder).overflowY === "hidden") return false;
  return element.getBoundingClientRect().right + scrollX > 0;
}

/** Whether the element floats right beside the hovered one, or sits in a small wrapper with it. @type {(element: Element, opener: Element) => boolean} */
function belongsTo(element, opener) {
  let wrapper = /** @type {Element | null} */ (opener.closest(CONTROL_SELECTOR) ?? opener);
  for (let level = 0; wrapper && level < 2 && wrapper !== document.body; level++, wrapper = parentOf(wrapper))
    if (isWithin(element, wrapper) && wrapper.querySelectorAll("*").length < 200) return true;
  const popup = closest(element, (at) => /absolute|fixed/.test(getComputedStyle(at).position));
  if (!popup || isWithin(opener, popup)) return false;
  const [one, other] = [popup.getBoundingClientRect(), opener.getBoundingClientRect()];
  const gap = Math.max(one.left - other.right, other.left - one.right, one.top - other.bottom, other.top - one.bottom);
  return gap > -ADJACENT_PX && gap < ADJACENT_PX;
}

/**
 * Credit the hovered element with what has appeared since the last scan.
 * @param {(Document | ShadowRoot)[]} roots
 * @param {boolean} certain Nothing else can have been the cause.
 */
function scan(roots, certain) {
  const small = document.getElementsByTagName("*").length <= WHOLE_PAGE_UP_TO;
  const opener = scanned && hovered && performance.now() - hovered.at < INTENT_MS ? hovered.element : null;
  const before = visible;
  visible = new WeakSet();
  for (const root of roots) {
    for (const element of root.querySelectorAll(small ? "*" : CONTROL_SELECTOR)) {
      if (!shows(element)) continue;
      visible.add(element);
      if (before.has(element)) continue;
      const its = opener && before.has(opener) && !isWithin(opener, element) && (certain || belongsTo(element, opener));
      if (its) openers.set(element, opener);
      else openers.delete(element);
    }
  }
  [scanned, changed] = [true, false];
}

/** @param {MouseEvent} event */
export function pointerMoved(event) {
  resting = `${event.clientX},${event.clientY}`;
}

/** @type {(event: MouseEvent, element: Element, roots: () => (Document | ShadowRoot)[]) => void} */
export function pointerEntered(event, element, roots) {
  // What slides under a resting pointer was not pointed at, and half the window is nobody's menu.
  const { width, height } = element.getBoundingClientRect();
  if (resting === `${event.clientX},${event.clientY}`) return;
  if (element.matches("html,body") || width * height > (innerWidth * innerHeight) / 3) return void (hovered = null);
  // Style sheets have answered this hover already, and the page's scripts have not.
  const drawn = closest(element, shows) ?? element;
  const fresh = changed || !visible.has(drawn);
  if (fresh && scanned && !visible.has(drawn)) scan(roots(), false);
  // A menu may be opened through a transparent control that lies over its caption.
  hovered = { element: drawn, at: performance.now() };
  scan(roots(), !fresh);
}

/** @param {() => (Document | ShadowRoot)[]} roots */
export function pageChanged(roots) {
  changed = true;
  if (scrolling) noteGrowth(scrolling);
  // A page's own listener for the hover is still running.
  if (hovered && /^(mouse|pointer)(over|enter)$/.test(window.event?.type ?? "")) return scan(roots(), true);
  timer ||= setTimeout(() => {
    timer = 0;
    if (changed) scan(roots(), false);
  }, hovered ? SCAN_HOVERING_MS : SCAN_IDLE_MS);
}

/** Take stock, so that the first hover has something to be compared with. @param {(Document | ShadowRoot)[]} roots */
export function takeStock(roots) {
  scan(roots, false);
}

/**
 * The hovers that led to the element, outermost first.
 * @param {Element} element
 * @param {() => (Document | ShadowRoot)[]} roots
 */
export function hoversFor(element, roots) {
  if (hovered && !visible.has(element)) scan(roots(), false);
  /** @type {Element[]} */
  const chain = [];
  for (let at = /** @type {Element | undefined} */ (element); at && chain.length < 5; ) {
    const shown = closest(at, (each) => openers.has(each));
    at = (shown && openers.get(shown)) ?? undefined;
    if (!at?.isConnected || chain.includes(at)) break;
    chain.unshift(at);
  }
  return chain;
}

/** A press or a key is the cause of whatever comes next. @param {boolean} pressed */
export function acted(pressed) {
  [hovered, changed] = [null, true];
  if (pressed) openers = new WeakMap();
}

/** @param {Element} under */
export function wheelTurned(under) {
  hovered = null;
  const scrolls = (/** @type {Element} */ at) => at.scrollHeight > at.clientHeight && /auto|scroll/.test(getComputedStyle(at).overflowY);
  const scroller = closest(under, (at) => !at.matches("html,body") && scrolls(at)) ?? document.scrollingElement;
  if (scroller && scrolling?.scroller !== scroller)
    scrolling = { scroller, from: scroller.scrollTop, stops: [], height: scroller.scrollHeight };
  arrivals ??= new WeakSet();
}

/** @param {MutationRecord[]} records */
export function noteArrivals(records) {
  for (const record of arrivals ? records : []) {
    for (const node of record.addedNodes) arrivals?.add(node instanceof Element ? node : record.target);
    if (record.type === "characterData" && record.target.parentNode) arrivals?.add(record.target.parentNode);
  }
}

/** An endless list loads more at each of its ends, so each is a stop. @param {Scrolling} run */
function noteGrowth(run) {
  if (run.scroller.scrollHeight > run.height) run.stops.push(run.scroller.scrollTop);
  run.height = run.scroller.scrollHeight;
}

/**
 * The scrolling without which the element would not exist.
 * @param {Element} element
 */
export function scrollsFor(element) {
  const [run, arrived] = [scrolling, arrivals];
  scrolling = arrivals = null;
  if (!run || !isWithin(element, run.scroller) || !closest(element, (at) => arrived?.has(at) ?? false)) return null;
  const stops = [run.from, ...(run.stops.length ? run.stops : [run.scroller.scrollTop])];
  const pixels = stops.slice(1).map((stop, at) => Math.round(stop - stops[at])).filter(Boolean);
  return { scroller: run.scroller === document.scrollingElement ? null : run.scroller, pixels };
}

export function stopScanning() {
  clearTimeout(timer);
  timer = 0;
}
