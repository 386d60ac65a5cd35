// Focus a field for real keys and text, and read back what it then holds.
import { nextTask, optionNamed, recall, refuse, reveal, unusable } from "./aim.js";
import { closest, isPassword, isReadonly, listening, takesText } from "../dom/controls.js";
import { isWithin, parentOf, reading } from "../dom/dom.js";
import { deepFocus } from "../map/extract.js";
import { arm, armed, disarm, nameFor } from "./guard.js";
import { entryOf } from "../map/refs.js";
import { segmentsOf } from "../dom/text.js";
import { patternOf } from "../widgets/patterns.js";
import { lineage } from "../widgets/shell.js";

/** @typedef {{ref: string, structure?: string, guard: import("./aim.js").Order, realign?: number}} Request */

/**
 * The boxes over which a code typed into the first is spread.
 * @param {Element} field
 * @param {number} length
 * @returns {HTMLInputElement[]}
 */
function codeBoxes(field, length) {
  if (!(field instanceof HTMLInputElement)) return [];
  const limited = field.maxLength > 0 && field.maxLength <= 6 && field.maxLength < length;
  const small = (/** @type {HTMLInputElement} */ box) =>
    takesText(box) && (limited ? box.maxLength > 0 && box.maxLength <= 6 : box.offsetWidth < 72 && box.offsetWidth === field.offsetWidth);
  if (!limited && (length < 4 || field.offsetWidth >= 72)) return [];
  for (let at = parentOf(field), levels = 3; at && levels--; at = parentOf(at)) {
    const inputs = [...at.querySelectorAll("input")].filter((input) => input.type !== "hidden");
    const rest = inputs.slice(inputs.indexOf(field));
    const end = rest.findIndex((box) => !small(box));
    const boxes = end < 0 ? rest : rest.slice(0, end);
    const oneLine = boxes.every((box) => Math.abs(box.getBoundingClientRect().top - field.getBoundingClientRect().top) < 4);
    if (limited ? boxes.length > 1 : boxes.length === length && oneLine) return boxes;
  }
  return [];
}

/**
 * Check the target, bring it into the clear, and give the focus to it or to the one field inside it.
 * @param {Request} request
 * @param {(element: Element) => Element | import("./aim.js").Problem} choose
 */
function takeFocus(request, choose) {
  const entry = recall(request);
  if ("problem" in entry) return entry;
  const problem = reading(() => unusable(entry.element, false));
  if (problem) return problem;
  const field = choose(entry.element);
  if ("problem" in field) return field;
  const point = reveal(entry.element, request.realign);
  if ("problem" in point) return point;
  /** @type {HTMLElement} */ (field).focus({ preventScroll: true });
  const focus = deepFocus();
  if (!focus || !isWithin(focus, field)) return refuse("focus_lost", `the focus stays on ${nameFor(focus)}`);
  return { entry, field, point };
}

/** @param {Element} element */
function editable(element) {
  const inner = [...element.querySelectorAll("input,textarea,[contenteditable]")].filter(takesText);
  const field = takesText(element) ? element : inner.length === 1 ? inner[0] : null;
  if (!field) return refuse("not_editable", "it does not take text");
  return isReadonly(field) ? refuse("readonly", "it is read-only") : field;
}

/**
 * Whether a driver must take over: from an editor, and from a field that may answer its keys with suggestions.
 * @param {Element} element
 * @param {boolean} suggests
 */
function needsDriver(element, suggests) {
  if (element instanceof HTMLInputElement)
    return suggests && element.autocomplete === "off" && !isPassword(element);
  return reading(() => patternOf(element)) === "editor" && !isReadonly(element);
}

/**
 * @param {Request & {length: number, lines: boolean, whole: boolean, once: boolean, suggests: boolean}} request `whole` text
 *   ends in its only key. With `once` the page hears of it only then, so it draws half as often, and never has a part.
 */
export function beginText(request) {
  const known = entryOf(request.ref)?.element;
  if (known && needsDriver(known, request.suggests)) return { widget: true };
  const taken = takeFocus(request, editable);
  if ("problem" in taken) return taken;
  const { entry, field, point } = taken;
  const boxes = codeBoxes(field, request.length);
  const native = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  const room = boxes.length ? boxes.reduce((sum, box) => sum + Math.max(box.maxLength, 1), 0) : native ? field.maxLength : -1;
  if (room >= 0 && request.length > room && !field.matches("[type=number]"))
    return refuse("text_cut", `it takes ${room} characters and the text has ${request.length}`);
  if (request.lines && field instanceof HTMLInputElement) return refuse("text_cut", "it takes one line and the text has several");
  if (native) field.select();
  const plain = request.whole && native && !boxes.length && !listening.key.has(field);
  arm(request.guard, entry, boxes.length ? boxes : [field], plain ? { type: "keyup", report: textReport, late: isHeard(field) } : undefined);
  const [watch, once] = [armed(), plain && request.once && request.length > 1];
  if (watch && once) watch.expects = () => watch.keys > 0;
  return { ...point, once, reports: plain, late: plain && isHeard(field), selected: native, boxes: boxes.length, keyed: listening.key.has(field),
    password: isPassword(field), empty: native && !field.value };
}

/** Wait for the page to move on from a box of a code, and select what the next box holds. */
export async function nextBox(/** @type {{typed: number}} */ { typed }) {
  const boxes = /** @type {HTMLInputElement[]} */ (armed()?.targets ?? []);
  let start = 0;
  const due = boxes.find((box) => (start += Math.max(box.maxLength, 1)) > typed);
  if (!due || start - Math.max(due.maxLength, 1) !== typed) return;
  for (const end = performance.now() + 300; deepFocus() !== due && performance.now() < end; ) await nextTask();
  if (deepFocus() === due) due.select();
}

/** @param {Element} field */
function contentOf(field) {
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) return field.value;
  return /** @type {HTMLElement} */ (field).innerText;
}

/**
 * Whether a listener may rework the text a moment later. With none, there is nothing to wait for.
 * @param {Element | null} field
 */
export function isHeard(field) {
  return listening.edit.has(document) || closest(field, (at) => listening.edit.has(at) || listening.key.has(at)) !== null;
}

/** Take the guard down and say what the field holds. */
export async function endText(/** @type {{waitMs?: number}} */ { waitMs = 0 }) {
  const watch = disarm();
  if (waitMs || isHeard(watch?.targets[0] ?? null)) await new Promise((resolve) => setTimeout(resolve, waitMs));
  return textReport(watch);
}

/** @param {import("./guard.js").Watch | null} watch */
function textReport(watch) {
  if (!watch?.entry) return { stopped: watch?.stopped };
  const { targets, stopped, began } = watch;
  const field = /** @type {HTMLInputElement} */ (targets[0].isConnected ? targets[0] : deepFocus() ?? targets[0]);
  const value = targets.length > 1 ? targets.map(contentOf).join("") : takesText(field) ? contentOf(field) : "";
  // Inline completion leaves its suggestion selected after what was typed.
  const completed = field.selectionEnd === value.length && field.selectionStart ? value.slice(0, field.selectionStart) : value;
  // A tag box takes the text out of its field, and shows it alongside.
  const box = isHeard(field) && !isPassword(field) ? lineage(field, 4).findLast((at) => at.querySelectorAll("input").length < 2) : null;
  return { value, completed, stopped, began, removed: !targets[0].checkVisibility(), around: box ? reading(() => segmentsOf([box]).parts) : [] };
}

/**
 * The selected options of a list that are not among those asked for.
 * @param {{ref: string, labels: string[]}} request
 */
export function strayOptions({ ref, labels }) {
  const select = entryOf(ref)?.element;
  if (!(select instanceof HTMLSelectElement)) return [];
  const wanted = labels.map((label) => optionNamed(select, label));
  return [...select.selectedOptions].filter((option) => !wanted.includes(option)).map((option) => option.label);
}

/**
 * The labels of the options that these values name.
 * @param {{ref: string, structure?: string, values: string[]}} request
 */
export function optionLabels(request) {
  const entry = recall(request);
  if ("problem" in entry) return entry;
  const options = request.values.map((value) => optionNamed(/** @type {HTMLSelectElement} */ (entry.element), value));
  return options.find((option) => "problem" in option) ?? { labels: options.map((option) => /** @type {HTMLOptionElement} */ (option).label) };
}

/** A file field is often hidden behind a styled button, so it need not be drawn. */
export function readyForFiles(/** @type {{ref: string, structure?: string}} */ request) {
  const entry = recall(request);
  if ("problem" in entry) return entry;
  return reading(() => unusable(entry.element, false)) ?? { multiple: entry.element.hasAttribute("multiple") };
}

/** @param {Request} request */
export function beginKey(request) {
  const taken = takeFocus(request, (element) => {
    const field = editable(element);
    return /** @type {HTMLElement} */ (element).tabIndex < 0 && !("problem" in field) ? field : element;
  });
  if ("problem" in taken) return taken;
  arm(request.guard, taken.entry, [taken.field]);
  return taken.point;
}

/** @type {{field: HTMLInputElement | HTMLSelectElement, wanted: string | number, before: string} | null} */
let choice = null;

/**
 * Scripts cannot fire trusted events, and keys cannot name a value. So the field is silently put one key press away
 * from the value, and a real key takes it there: the page sees one trusted change, to the right value.
 * @param {Request & {value: string}} request
 */
export function beginChoice(request) {
  const taken = takeFocus(request, (element) => (isReadonly(element) ? refuse("readonly", "it is read-only") : element));
  if ("problem" in taken) return taken;
  const field = /** @type {HTMLInputElement | HTMLSelectElement} */ (taken.field);
  if (field instanceof HTMLSelectElement) {
    const option = optionNamed(field, request.value);
    if ("problem" in option) return option;
    if (option.selected) return { ...taken.point, already: true };
    choice = { field, wanted: option.index, before: field.value };
  } else {
    const probe = /** @type {HTMLInputElement} */ (field.cloneNode());
    probe.value = request.value;
    const same = field.type === "range" ? Number(probe.value) === Number(request.value) : Boolean(probe.value) === Boolean(request.value) &&
      (field.type !== "color" || probe.value === request.value.toLowerCase());
    if (!same) return refuse("bad_value", `that is not a value a ${field.type} field takes` +
      (field.type === "range" ? "" : field.type === "color" ? "; use #rrggbb" : "; use the ISO form, such as 2031-03-09 or 14:30"));
    if (field.value === probe.value) return { ...taken.point, already: true };
    choice = { field, wanted: probe.value, before: field.value };
  }
  arm(request.guard, taken.entry, [field]);
  return field instanceof HTMLSelectElement ? { ...taken.point, option: field.options[Number(choice.wanted)].label } : taken.point;
}

/** Put the field beside its value, and name the keys that bring it there. */
export function stageChoice() {
  const watch = armed();
  if (!choice || !watch) return [];
  const { field, wanted } = choice;
  watch.began = true;
  watch.expects = () => (field instanceof HTMLSelectElement ? field.selectedIndex : field.value) === wanted;
  if (field instanceof HTMLSelectElement) {
    // On macOS an arrow key opens the list instead.
    if (navigator.platform.startsWith("Mac")) return [];
    const usable = [...field.options].filter((option) => !option.matches(":disabled") && getComputedStyle(option).display !== "none");
    field.selectedIndex = usable.findLast((option) => option.index < Number(wanted))?.index ?? -1;
    return ["ArrowDown"];
  }
  if (field.type === "color" || !wanted) return [];
  field.value = String(wanted);
  return field.type === "range" && field.valueAsNumber > Number(field.min || 0) ? ["ArrowDown", "ArrowUp"] : ["ArrowUp", "ArrowDown"];
}

export async function endChoice() {
  const watch = disarm();
  if (!choice) return {};
  const { field, wanted, before } = choice;
  choice = null;
  const restore = () => (field.value = before);
  if (watch?.stopped) restore();
  else if (!watch?.announced) {
    // No key could do it, so set it as a script would.
    if (field instanceof HTMLSelectElement) field.selectedIndex = Number(wanted);
    else field.value = String(wanted);
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
  }
  await nextTask();
  // A menu of actions resets itself once it has seen the choice.
  return { stopped: watch?.stopped, holds: field.value === wanted || field instanceof HTMLSelectElement || !field.isConnected };
}
