// Checks each real input event as it arrives, and stops one that would land on anything but the target.
// A capture listener that the page put on `window` before Iris arrived still runs first.
import { closest, takesText } from "../dom/controls.js";
import { isWithin, parentOf, reading, shadowOf } from "../dom/dom.js";
import { deepFocus } from "../map/extract.js";
import { elementAt, reaches } from "../dom/geometry.js";
import { identify } from "../dom/hints.js";
import { keepsItsRecord } from "../map/context.js";
import { drift } from "../map/refs.js";
import { roleOf } from "../dom/roles.js";
import { isOwnSpace } from "./spots.js";
import { tell } from "../tell.js";

const PRESSES = ["pointerdown", "mousedown"];
const CLICKS = ["click", "auxclick", "dblclick", "contextmenu"];
const POINTER = new Set([...PRESSES, "pointerup", "mouseup", ...CLICKS]);
const KEYS = new Set(["keydown", "keypress", "keyup", "beforeinput", "textInput"]);
const EDITS = new Set(["input", "change"]);
const TYPES = [...POINTER, ...KEYS, ...EDITS, "formdata"];

/**
 * @typedef {object} Watch
 * @property {number} id
 * @property {"pointer" | "press" | "text" | "key"} kind `press` checks only where a drag begins.
 * @property {import("../map/refs.js").Entry | null} entry Null in a frame that should receive nothing.
 * @property {Element[]} targets
 * @property {number} until A guard whose owner was killed must not block a person for good.
 * @property {Element | null} focus What had the focus before.
 * @property {boolean} began
 * @property {boolean} [released] The last event was the button's coming up.
 * @property {number} clicks
 * @property {number} keys
 * @property {string} stopped Why an event was stopped.
 * @property {(() => boolean) | null} expects Whether a field holds the wanted value; the page is shown no other.
 * @property {boolean} announced
 * @property {boolean} submitted
 * @property {boolean} [blank] The press is on the target's own blank space, so what is in it may change.
 * @property {boolean} told Python knows that an event arrived.
 * @property {{type: string, report: (watch: Watch) => object, late?: boolean}} [ending] The event after which nothing is left to
 *   see, at once or, if `late`, when the page has had its turn.
 * @property {() => object} [release] Where the button should come up, for a press that may move the target.
 */

/** @type {Watch | null} */
let watch = null;
/** @type {ShadowRoot[]} */
let guardedRoots = [];
/** @type {Element | null} The control to which the last click's label passed it on. */
let labelled = null;

export const lastLabelled = () => labelled;

/** @param {Element | null} element */
export function nameFor(element) {
  if (!element) return "nothing";
  const role = roleOf(element);
  const { name } = identify(element, role && element.matches("a,button,input,select,textarea,dialog,[role]") ? role : "text");
  const tag = element.localName + (element.id ? `#${element.id.slice(0, 40)}` : "");
  return `${role || tag}${name ? ` ${JSON.stringify(name.slice(0, 60))}` : ""}`;
}

/**
 * @param {Watch} current
 * @param {MouseEvent} event
 * @param {Element} seen
 */
function judgePointer(current, event, seen) {
  if (!current.entry) return `it would have landed on ${nameFor(seen)} in another frame`;
  const [target] = current.targets;
  // Slotted text is reported as its host, so look again by position.
  const hit = shadowOf(seen) ? elementAt(event.clientX, event.clientY) ?? seen : seen;
  if (current.clicks && event.type === "click" && event.detail < 2 && isWithin(seen, target)) return ""; // from its label
  if (current.clicks && event.type === "click" && labelled && (seen === labelled || (shadowOf(seen) && isWithin(labelled, seen)))) return "";
  if (current.blank ? !isOwnSpace(hit, target) : !reaches(hit, target)) return `it would have landed on ${nameFor(hit)}`;
  if (event.type === "click") labelled = /** @type {HTMLLabelElement | null} */ (closest(hit, (at) => at.localName === "label"))?.control ?? null;
  if (current.blank) return "";
  // Pressing takes the focus from a field, and the row may rightly answer that with a message or a new total.
  const { focus, entry } = current;
  const answered = current.began && focus && takesText(focus) && entry.scope.nodes.some((node) => isWithin(focus, node));
  // A page may answer the press itself by taking away a link's address, which leaves it the same element.
  // The click comes in the same turn as the release, which the page may answer by changing a state of the record.
  const restated = current.released && !PRESSES.includes(event.type) && keepsItsRecord(entry.scope, entry.element, entry.name);
  return drift(entry, !answered && !restated, !current.began);
}

/**
 * @param {Watch} current
 * @param {Element} seen
 */
function judgeKey(current, seen) {
  const { entry, targets } = current;
  const focus = shadowOf(seen) ? deepFocus() ?? seen : seen;
  if (entry && targets.some((target) => isWithin(focus, target))) return current.began ? "" : drift(entry);
  // Some pages rebuild a field at every keystroke.
  if (entry && current.began && !targets[0].isConnected && roleOf(focus) === entry.ariaRole &&
      identify(focus, entry.role).name === entry.name && (!entry.scope.text || entry.scope.binds !== "exact")) {
    targets[0] = focus;
    return "";
  }
  return `the focus moved to ${nameFor(focus)}`;
}

/** @param {Event} event */
function onEvent(event) {
  const current = watch;
  if (!current || !event.isTrusted) return;
  if (performance.now() > current.until) return void disarm();
  const { type } = event;
  if (type === "formdata") current.submitted = true;
  if (type === current.ending?.type && current.began) {
    if (current.ending.late) conclude(event);
    else addEventListener(type, conclude); // Added now, so that it runs after every listener of the page.
  }
  if (EDITS.has(type)) {
    if (!current.expects || current.announced) return;
    if (!current.expects()) event.stopImmediatePropagation();
    else if (type === "change") current.announced = true;
    return;
  }
  const pointer = current.kind === "pointer" || current.kind === "press";
  if (!(pointer ? POINTER : KEYS).has(type)) return;
  if (current.kind === "press" && current.began && !current.stopped) return;
  // What follows a key that landed is its own doing, as when Tab moves the focus.
  if (type === "keyup" && !current.stopped) return;
  const seen = event.composedPath()[0];
  if (!(seen instanceof Element)) return;
  // From outside a closed root only its host shows; the listener inside the root decides.
  if (guardedRoots.some((root) => root.host === seen && root !== event.currentTarget) && !current.stopped) {
    const inner = pointer ? elementAt(/** @type {MouseEvent} */ (event).clientX, /** @type {MouseEvent} */ (event).clientY) : deepFocus();
    if (inner && inner !== seen && current.targets.some((target) => isWithin(inner, target))) return;
  }
  current.stopped ||= reading(() =>
    pointer ? judgePointer(current, /** @type {MouseEvent} */ (event), seen) : judgeKey(current, seen));
  if (current.stopped) {
    event.preventDefault();
    event.stopImmediatePropagation();
    return;
  }
  const first = !current.began;
  current.began = true;
  current.released = type === "pointerup" || type === "mouseup";
  if (type === "click" || type === "contextmenu") current.clicks++;
  if (type === "keydown") current.keys++;
  if (first && current.release) afterPage(current, () => tell({ landed: current.id, release: current.release?.() }));
  const lands = pointer ? CLICKS.includes(type) || (current.entry?.role !== "link" && current.entry?.role !== "button") : current.kind === "key";
  if (lands && !current.told) tell({ landed: current.id });
  current.told ||= lands;
}

/**
 * Run `then` after the tasks that the page's listeners queue for the present event, if the guard is still up.
 * @param {Watch} current
 * @param {() => void} then
 */
function afterPage(current, then) {
  setTimeout(() => setTimeout(() => watch === current && then()));
}

/**
 * Report unasked, which saves a round trip. If the page stops the event short of here, Python asks.
 * @param {Event} event
 */
function conclude(event) {
  const current = watch;
  if (!current?.ending || !event.isTrusted || current.stopped || current.submitted) return;
  if (event.target !== current.targets[0]) return;
  const { report, late } = current.ending;
  const end = () => {
    disarm();
    tell({ landed: current.id, report: report(current) });
  };
  if (late) afterPage(current, end);
  else end();
}

/** Listen before the page's own scripts do, where the document is new. */
export function listen() {
  for (const type of TYPES) addEventListener(type, onEvent, true);
}

export function stopListening() {
  disarm();
  for (const type of TYPES) removeEventListener(type, onEvent, true);
}

/**
 * @param {{id: number, kind: Watch["kind"], ms: number}} order
 * @param {import("../map/refs.js").Entry | null} [entry]
 * @param {Element[]} [targets]
 * @param {Watch["ending"]} [ending]
 */
export function arm({ id, kind, ms }, entry = null, targets = [], ending = undefined) {
  disarm();
  listen(); // document.open() drops listeners
  watch = { id, kind, entry, targets, until: performance.now() + ms, focus: deepFocus(), began: false, clicks: 0, keys: 0,
    stopped: "", expects: null, announced: false, submitted: false, told: false, ending };
  for (let at = /** @type {Element | null} */ (targets[0] ?? null); at; at = parentOf(at)) {
    const root = at.parentNode;
    if (root instanceof ShadowRoot) guardedRoots.push(root);
  }
  for (const root of guardedRoots) for (const type of TYPES) root.addEventListener(type, onEvent, true);
}

export function armed() {
  return watch;
}

/** Stop guarding, and say what was seen. */
export function disarm() {
  for (const root of guardedRoots) for (const type of TYPES) root.removeEventListener(type, onEvent, true);
  const last = watch;
  if (last?.ending) removeEventListener(last.ending.type, conclude);
  [watch, guardedRoots] = [null, []];
  return last;
}
