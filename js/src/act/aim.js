// Get a target ready for input: still the same, usable, at rest, scrolled into the clear. Failures are values.
import { CONTROL_SELECTOR, checkedOf, closest, isControl, isDisabled, takesText } from "../dom/controls.js";
import { ownerOf } from "../dom/discovery.js";
import { isWithin, parentOf, reading, squeeze, styleOf } from "../dom/dom.js";
import { deepFocus, forgetExtraction, stillBinds } from "../map/extract.js";
import { expectScroll } from "../map/fingerprint.js";
import { boundsOf, boxesOf, elementAt, inViewport, pointOn, reaches } from "../dom/geometry.js";
import { arm, armed, disarm, lastLabelled, nameFor } from "./guard.js";
import { isMoving, nextFrame } from "../dom/motion.js";
import { drift, entryOf } from "../map/refs.js";
import { caretToEnd, selectText } from "../dom/selection.js";
import { LARGE_PX, blankSpot, boxBeside, isInside, isLarge, isPage, scaleOf, spotAt } from "./spots.js";
import { fedBy } from "../widgets/editor.js";
import { topModal } from "../map/walk.js";

/** @typedef {{problem: string, detail: string}} Problem */
/** @typedef {Parameters<typeof arm>[0]} Order */

/** @type {ScrollLogicalPosition[]} */
const ALIGNMENTS = ["center", "end", "start"];
const NATIVE_BOX = "input[type=checkbox],input[type=radio]";

/** @type {Map<string, WeakRef<Element>>} The fields that steps have used. A ref itself ends when a name changes. */
const fields = new Map();

/** What each field holds, or its successor in a form that was drawn again. Null if it has gone. @param {string[]} refs */
export function fieldValues(refs) {
  return refs.map((ref) => {
    const was = /** @type {HTMLInputElement | undefined} */ (fields.get(ref)?.deref());
    const namesakes = was?.name ? document.getElementsByName(was.name) : [];
    const field = was?.isConnected ? was : document.getElementById(was?.id ?? "") ?? (namesakes.length === 1 ? namesakes[0] : null);
    return (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) && field.checkVisibility() && !fedBy(field) && field.maxLength !== 1 ? field.value : null;
  });
}

/**
 * @param {string} problem
 * @param {string} detail
 * @returns {Problem}
 */
export function refuse(problem, detail) {
  return { problem, detail };
}

/**
 * The entry for a ref, if the page is as it was mapped and the element means the same.
 * @param {{ref: string, structure?: string, alone?: boolean}} request
 */
export function recall(request) {
  if (request.structure !== undefined && !stillBinds(request.structure, request.alone ?? false)) return refuse("stale", "the page changed");
  const entry = entryOf(request.ref);
  const changed = entry ? drift(entry) : "it left the page";
  if (entry && changed) forgetExtraction();
  if (entry?.element.matches("input,textarea")) fields.set(request.ref, new WeakRef(entry.element));
  return entry && !changed ? entry : refuse("changed", changed);
}

/**
 * @param {Element} element
 * @param {boolean} mayBeDisabled
 */
export function unusable(element, mayBeDisabled) {
  const modal = topModal();
  if (modal && !isWithin(element, modal)) return refuse("covered", `it is behind ${nameFor(modal)}`);
  if (closest(element, (at) => at === modal || at.hasAttribute("inert"))?.hasAttribute("inert"))
    return refuse("inert", "it is in an inert part of the page");
  if (mayBeDisabled) return null;
  if (closest(element, (at) => at.ariaBusy === "true" && at !== modal)) return refuse("busy", "its part of the page is marked busy");
  return isDisabled(element) ? refuse("disabled", "it is disabled") : null;
}

/** @param {Element} blocker */
function describeBlocker(blocker) {
  const layer = closest(blocker, (at) => at.matches("dialog,[role$=dialog]")) ??
    closest(blocker, (at) => /fixed|sticky/.test(styleOf(at).position)) ?? closest(blocker, isControl);
  return nameFor(layer ?? blocker);
}

/**
 * A point that reaches the element, scrolling if need be.
 * @param {Element} element
 * @param {number} [realign] Scroll first, each count to another position: an outer frame found the point hidden.
 * @returns {{x: number, y: number} | Problem}
 */
export function reveal(element, realign = 0) {
  const look = () => reading(() => pointOn(element));
  const drawn = element.getClientRects().length && element.getBoundingClientRect().width > 1 ? element
    : /** @type {HTMLInputElement} */ (element).labels?.[0] ?? element.firstElementChild ?? parentOf(element) ?? element;
  /** @type {(block: ScrollLogicalPosition, inline?: ScrollLogicalPosition) => void} */
  const scroll = (block, inline = "nearest") => (expectScroll(), drawn.scrollIntoView({ block, inline, behavior: "instant" }));
  if (realign) scroll(ALIGNMENTS[(realign - 1) % ALIGNMENTS.length], "center");
  let found = look();
  if ("x" in found) return found;
  // A pop-up list may close when the page scrolls, so move it as little as possible first.
  const gentle = closest(element, (at) => at.matches("[role=listbox],[role=menu],select")) !== null;
  for (const block of gentle ? /** @type {const} */ (["nearest", ...ALIGNMENTS]) : ALIGNMENTS) {
    scroll(block, block === "end" ? "center" : "nearest");
    const next = look();
    if ("x" in next) return next;
    if (!found.blocker) found = next;
  }
  const { blocker } = found;
  if (!blocker || isWithin(element, blocker)) return refuse("hidden", "no part of it can be reached by a pointer");
  return refuse("covered", `it is covered by ${reading(() => describeBlocker(blocker))}`);
}

/**
 * Whether a label is a path, such as "Europe > Norway > Oslo", that ends as `wanted` does.
 * A step on the way may be a slug in one and a title in the other.
 * @param {string} label
 * @param {string} wanted
 */
function endsPath(label, wanted) {
  const [steps, sought] = [label, wanted].map((text) => text.split(/ (?:[|>›»→]|::) /).reverse());
  /** @type {(slug: string, title: string) => boolean} */
  const slugOf = (slug, title) => /^[a-z][a-z_-]{2,}$/.test(slug) && /^\D*\p{Lu}\D*$/u.test(title) &&
    title.toLowerCase().replace(/\P{L}/gu, "").startsWith(slug.replace(/[_-]/g, ""));
  return sought.length <= steps.length && sought.every((step, at) =>
    step.toLowerCase() === steps[at].toLowerCase() || (at > 0 && (slugOf(step, steps[at]) || slugOf(steps[at], step))));
}

/**
 * The option of a native list that a label, or else a value, names.
 * @param {HTMLSelectElement} select
 * @param {string} wanted
 * @returns {HTMLOptionElement | Problem}
 */
export function optionNamed(select, wanted) {
  const options = [...select.options].filter((option) => !option.hidden);
  const text = squeeze(wanted);
  /** @type {((option: HTMLOptionElement) => boolean)[]} */
  const tests = [
    (option) => squeeze(option.label) === text,
    (option) => squeeze(option.label).toLowerCase() === text.toLowerCase(),
    (option) => option.value === wanted,
    (option) => endsPath(squeeze(option.label), text),
  ];
  for (const test of tests) {
    const found = options.filter(test);
    if (new Set(found.map((option) => option.value)).size > 1) return refuse("ambiguous", `${found.length} of its options have that label`);
    if (found.length) return found[0].matches(":disabled") ? refuse("disabled", "that option is disabled") : found[0];
  }
  const labels = options.slice(0, 12).map((option) => JSON.stringify(squeeze(option.label).slice(0, 40))).join(", ");
  return refuse("no_option", `it has no such option; it offers ${labels || "none"}${options.length > 12 ? " and more" : ""}`);
}

/** Whether the element, or the box that it labels, is ticked. @param {{ref: string}} request */
export function ticked({ ref }) {
  const entry = entryOf(ref);
  if (!entry) return {};
  return { checked: entry.element.localName === "label" ? (/** @type {HTMLLabelElement} */ (entry.element).control && boxBeside(entry.element)?.checked) : checkedOf(entry.element, entry.role) };
}

/** The label of the option with that value, if there is one. @param {{ref: string, structure?: string, value: string}} request */
export function labelOfValue(request) {
  const entry = recall(request);
  if ("problem" in entry) return entry;
  const option = [.../** @type {HTMLSelectElement} */ (entry.element).options].find(({ value }) => value === request.value);
  return { label: option && squeeze(option.label) };
}

/** In the field that is being guarded, select a text, or with null put the caret at the end. @param {{text: string | null}} request */
export async function select({ text }) {
  const field = armed()?.targets[0];
  if (!field || !takesText(field)) return refuse("not_editable", "it does not take text");
  const problem = text === null ? caretToEnd(field) : selectText(field, text);
  await nextFrame(); // An editor takes the selection over when it hears of it.
  return problem ?? {};
}

/**
 * A large surface that is named by the few words on it, such as a diagram with one node, is meant where they stand.
 * @param {Element} target
 * @param {string} words
 */
function spotOfWords(target, words) {
  if (target.getBoundingClientRect().height < LARGE_PX) return null;
  const texts = document.createTreeWalker(target, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = squeeze(texts.currentNode.textContent ?? "").toLowerCase();
    const [box] = text && (text.includes(words) || words.includes(text)) ? boxesOf(texts.currentNode) : [];
    if (!box) continue;
    if (!inViewport(box)) parentOf(texts.currentNode)?.scrollIntoView({ block: "center", behavior: "instant" });
    const [now] = boxesOf(texts.currentNode);
    const [x, y] = [Math.floor(now.x + now.width / 2), Math.floor(now.y + now.height / 2)];
    const hit = elementAt(x, y);
    if (hit && reaches(hit, target)) return { x, y };
  }
  return null;
}

/**
 * Where to press: at the offset, else on a container's own blank space, else anywhere that reaches the element.
 * @param {Element} target
 * @param {{offset?: import("./spots.js").Offset, realign?: number, hover?: boolean, words?: string}} request
 * @returns {{x: number, y: number, scale?: number[], blank?: boolean} | Problem}
 */
function spotOn(target, { offset, realign, hover, words }) {
  const named = words && !offset && !realign && reading(() => spotOfWords(target, squeeze(words).toLowerCase()));
  if (named) return named;
  const scale = offset ? scaleOf(target, offset) : [1, 1];
  if (!scale) {
    const { width, height } = target.getBoundingClientRect();
    return refuse("drift", `it is ${Math.round(width)}x${Math.round(height)}, not ${offset?.size?.map(Math.round).join("x")} as recorded, so the same spot may show something else`);
  }
  if (offset?.size || (offset && realign)) target.scrollIntoView({ block: realign ? ALIGNMENTS[(realign - 1) % ALIGNMENTS.length] : "nearest", behavior: "instant" });
  const container = !hover && (offset ? !target.matches(CONTROL_SELECTOR) : !isControl(target)) && (isPage(target) || target.querySelector(CONTROL_SELECTOR) !== null) && target.localName !== "label";
  const exact = offset && spotAt(target, { x: offset.x * scale[0], y: offset.y * scale[1] });
  if (exact) return { ...exact, scale, blank: isPage(target) };
  if (offset?.size) return refuse("covered", "that spot of it cannot be reached by a pointer");
  if (isPage(target) && container) {
    const blank = blankSpot(target);
    if (blank) return { ...blank, blank: true };
  }
  const point = reveal(target, realign);
  const blank = container && (offset || isLarge(target)) && blankSpot(target);
  return blank ? { ...blank, blank: true } : point;
}

/**
 * @param {{ref: string, structure?: string, offset?: import("./spots.js").Offset, guard?: Order, hover?: boolean, realign?: number, option?: string,
 *   unless?: boolean, ticks?: boolean, single?: boolean, words?: string}} request `unless` is a checked state in which there is nothing to
 *   do; `ticks` is the same for the box beside the element.
 */
export async function aim(request) {
  const entry = recall(request);
  if ("problem" in entry) return entry;
  let target = entry.element;
  if (request.unless !== undefined && checkedOf(target, entry.role) === request.unless) return { already: true };
  const box = request.ticks === undefined ? undefined : boxBeside(target);
  if (box === null) return refuse("not_found", "there is not just one box beside it");
  if (box && box.checked === request.ticks) return { already: true };
  // Chrome's Recorder notes the click that a label passes on, at the label's position, as if it were a second one.
  if (request.offset && target === lastLabelled() && !isInside(target, request.offset)) return { already: true };
  const problem = reading(() => unusable(entry.element, request.hover ?? false));
  if (problem) return problem;
  if (request.option !== undefined) {
    const option = optionNamed(/** @type {HTMLSelectElement} */ (target), request.option);
    if ("problem" in option) return option;
    target = option;
  }
  if (await isMoving(target)) return refuse("moving", "it keeps moving");
  const point = spotOn(target, request);
  if ("problem" in point) return point;
  const ending = request.single && target.matches(NATIVE_BOX) ? { type: "change", report: clickReport } : undefined;
  if (request.guard) arm(request.guard, entry, [target], ending);
  if (request.guard && point.blank) Object.assign(armed() ?? {}, { blank: true });
  const focus = deepFocus();
  // Taking the focus from a field, or giving it to a list, can move things before the button comes up.
  const shifts = target !== entry.element || target.localName === "option" || (focus !== null && focus !== target && takesText(focus));
  // A native box turns only at its click, so if the guard stops the release it can be pressed again.
  const repeatable = shifts && ending !== undefined && request.unless !== undefined;
  const blurs = shifts && !repeatable;
  if (request.guard && blurs) Object.assign(armed() ?? {}, { release: () => follow({ x: point.x, y: point.y }) });
  return { ...point, reports: ending !== undefined, blurs, repeatable };
}

/** After a press that moved the target, as when a field's message appears above it: where to release. */
export function follow(/** @type {{x: number, y: number}} */ pressed) {
  const target = armed()?.targets[0];
  if (!target?.isConnected || armed()?.stopped || armed()?.blank) return pressed;
  const hit = elementAt(pressed.x, pressed.y);
  const found = hit && isWithin(hit, target) ? pressed : reading(() => pointOn(target));
  return "x" in found ? found : pressed;
}

/**
 * Where to let go of a dragged thing. What is being dragged is often in the way, and is no obstacle.
 * @param {{ref: string}} request
 */
export function aimDrop(request) {
  const entry = recall(request);
  if ("problem" in entry) return entry;
  const point = reveal(entry.element);
  const box = boundsOf(entry.element);
  return "x" in point || !inViewport(box) ? point : { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/**
 * After a hover, which may rightly change or cover its target, but must not leave the pointer on its neighbour.
 * @param {{ref: string, x: number, y: number}} request
 */
export function stillUnder({ ref, x, y }) {
  const entry = entryOf(ref);
  if (!entry?.element.isConnected) return refuse("changed", "it was redrawn as the pointer reached it");
  const box = boundsOf(entry.element);
  const moved = box.width > 0 && (x < box.left - 1 || x > box.right || y < box.top - 1 || y > box.bottom);
  return moved ? refuse("moving", "it moved away from the pointer") : {};
}

/**
 * Whether a point of this document shows the given child frame.
 * @param {{frame: string, x: number, y: number}} request
 */
export function passesTo({ frame, x, y }) {
  const owner = ownerOf(frame);
  if (!owner) return refuse("changed", "its frame left the page");
  return reading(() => {
    const hit = elementAt(x, y);
    if (hit === owner) return unusable(owner, false) ?? {};
    return hit ? refuse("covered", `it is covered by ${describeBlocker(hit)}`) : refuse("hidden", "it is outside the window");
  });
}

/** One turn of the page's event loop, in which a form's submission or a handler's follow-up starts. */
export function nextTask() {
  return new Promise((resolve) => setTimeout(resolve));
}

/**
 * Whether a press without its click has left the job undone. Buttons and links act on the click; menus, lists and
 * editors often act on the press, and then go away or cover themselves.
 * @param {Element} target
 * @param {string} [role]
 */
function needsClick(target, role) {
  if (target.matches("[aria-haspopup],[aria-expanded],[role=combobox],select") || takesText(target)) return false;
  if (/^(button|link|checkbox|radio|switch)$/.test(role ?? "")) return true;
  return target.isConnected && "x" in reading(() => pointOn(target));
}

/** Take the guard down and report what it saw. */
export async function finish() {
  const watch = disarm();
  // After input, timers wait for the next frame. A native box has turned by now, so only a submission is worth that wait.
  if (watch?.submitted || !watch?.targets[0]?.matches(NATIVE_BOX)) await nextTask();
  return watch ? clickReport(watch) : {};
}

/** @type {import("./guard.js").Watch["entry"]} */
let pressed;

/** The state of the box that was clicked last, whatever it is called by now. */
export function pressedState() {
  return { checked: pressed?.element.isConnected ? checkedOf(pressed.element, pressed.role) : undefined };
}

/** @param {import("./guard.js").Watch} watch */
function clickReport(watch) {
  const [target] = watch.targets;
  pressed = watch.entry;
  return { began: watch.began, clicks: watch.clicks, stopped: watch.stopped, ...(target.isConnected && pressedState()),
    needsClick: watch.kind === "pointer" && watch.began && !watch.clicks && !watch.blank && needsClick(target, watch.entry?.role) };
}
