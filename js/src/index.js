// What Python calls, in an isolated world. Every call takes and gives plain data.
import { aim, aimDrop, fieldValues, finish, follow, labelOfValue, passesTo, pressedState, select, stillUnder, ticked } from "./act/aim.js";
import { beginCopy, copiedText, endCopy } from "./act/clipboard.js";
import { CONTROL_SELECTOR, closest, isPassword } from "./dom/controls.js";
import { allRoots, learn } from "./dom/discovery.js";
import { reading } from "./dom/dom.js";
import { deepFocus, extract, forgetExtraction } from "./map/extract.js";
import { beginChoice, beginKey, beginText, endChoice, endText, isHeard, nextBox, optionLabels, readyForFiles, stageChoice, strayOptions } from "./act/fields.js";
import { fingerprint, nextChange, structure, unwatch, watch } from "./map/fingerprint.js";
import { elementAt, isOutOfSight } from "./dom/geometry.js";
import { arm, armed, disarm, listen, stopListening } from "./act/guard.js";
import { finishAnimations, nextFrame } from "./dom/motion.js";
import { pack } from "./map/pack.js";
import { band } from "./pictures/bands.js";
import { read, scroll } from "./act/read.js";
import { drawnTexts, paint, passwords, secretBoxes } from "./pictures/redact.js";
import { entryOf, mappedEntry } from "./map/refs.js";
import { arrival } from "./outcomes/messages.js";
import { isOneTable, moveList, nextPageNumber, openFeed, openList, pagerControls, readList } from "./tables/list.js";
import { tell } from "./tell.js";
import { WIDGET_CALLS } from "./widgets/calls.js";

/** @param {Element | null} element */
function refAround(element) {
  const mapped = closest(element, (at) => mappedEntry(at) !== undefined);
  return (mapped && mappedEntry(mapped)?.ref) ?? null;
}

/** False only where the page's scripts can be seen to set none, so that it does nothing late. */
function setsTimers() {
  return [...document.scripts].some((script) => script.src || script.type === "module") ||
    /setTimeout|setInterval|requestIdleCallback|requestAnimationFrame|WebSocket|import\(/.test(document.documentElement.outerHTML);
}

/** This frame's indexes from the top, such as "0/1". Null in a shadow root, whose frames a window does not count. */
function framePath() {
  const path = [];
  for (let at = /** @type {Window} */ (window); at !== at.parent; at = at.parent)
    path.unshift(Array.from({ length: at.parent.length }, (_, index) => at.parent[index]).indexOf(at));
  return path.includes(-1) ? null : path.join("/");
}

/** @type {Record<string, (argument: any) => unknown>} */
const CALLS = {
  aim, aimDrop, arm, beginChoice, beginKey, beginText, endChoice, endText, extract, fingerprint, finish, follow, nextBox,
  nextFrame, paint, passesTo, read, readyForFiles, scroll, secretBoxes, stageChoice, stillUnder, strayOptions, structure,
  isOneTable, moveList, nextPageNumber, openFeed, openList, pagerControls, readList,
  beginCopy, copiedText, endCopy, fieldValues, labelOfValue, pressedState, select, ticked,
  nextChange: (request) => (request.hurry && finishAnimations() ? nextFrame() : nextChange(request)),
  stoppedBecause: () => ({ stopped: armed()?.stopped ?? "" }),
  ...WIDGET_CALLS, optionLabels,
  disarm: () => ({ stopped: disarm()?.stopped }),
  refAt: ({ x, y }) => refAround(elementAt(x, y)),
  outOfSight: (/** @type {string[]} */ refs) => reading(() => refs.filter((ref) => {
    const entry = entryOf(ref);
    return entry && isOutOfSight(entry.element);
  })),
  arrival: (/** @type {boolean | null} */ withText) => (watch(document), arrival(withText)),
  fieldChecks: (/** @type {string} */ ref) => {
    const [pattern, step, base] = ["pattern", "step", "min"].map((name) => entryOf(ref)?.element.getAttribute(name) ?? "");
    return { pattern, base, step: entryOf(ref)?.element.matches("[type=number],[type=range]") && step !== "any" ? step : "" };
  },
  heard: (/** @type {string} */ ref) => isHeard(entryOf(ref)?.element ?? null),
  restlessness: () => ({
    timers: setsTimers(),
    busy: [...document.querySelectorAll("[aria-busy=true],[role=progressbar]:not([aria-valuenow])")].some((each) => each.checkVisibility()),
    ageMs: performance.now() - (/** @type {PerformanceNavigationTiming} */ (performance.getEntriesByType("navigation")[0])?.loadEventEnd ?? 0),
  }),
  band, drawnTexts, framePath, passwords, setsTimers,
  title: () => document.title,
  leave: () => {
    stopListening();
    unwatch();
    forgetExtraction();
  },
};

/**
 * @param {string} name
 * @param {unknown} argument
 */
export function call(name, argument) {
  const result = CALLS[name](argument);
  return result instanceof Promise ? result.then(pack) : pack(result);
}

/** @param {string} ref */
export function node(ref) {
  return entryOf(ref)?.element;
}

/** Links and buttons, whose listeners tell nothing new. */
export function nativeControls() {
  return [...document.querySelectorAll(CONTROL_SELECTOR)].filter((element) => !element.matches("input,textarea,[contenteditable]"));
}

/** For the recorder, which is a script of its own and is loaded only while it records. */
export const parts = { extract, mappedEntry, entryOf, elementAt, deepFocus, allRoots, isPassword, tell, armed };

export const hand = learn;
export const start = listen;
