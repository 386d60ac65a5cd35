// Follows one use of a widget from its first gesture to its last, and tells Python the value that came of it.
// The gestures are reported as ever. Python puts one step in their place, but only once it has been told a value.
import { CONTROL_SELECTOR, closest, takesText } from "../dom/controls.js";
import { isWithin, reading } from "../dom/dom.js";
import { cellReader, choiceReader, editorReader, orderReader, segmentsReader, sliderReader } from "./values.js";
import { monthsIn } from "../widgets/calendar.js";
import { editorAt } from "../widgets/editor.js";
import { CELLS } from "../widgets/grid.js";
import { patternOf } from "../widgets/patterns.js";
import { layersNow, popupsOf } from "../widgets/popup.js";
import { LISTS, TEXT_INPUT, hasPopup, inLayer, isDrawn, isTwin, lineage, segmentsIn, shellOf } from "../widgets/shell.js";

const GESTURES = new Set(["pointerdown", "keydown", "beforeinput"]);
const ENDINGS = new Set(["pointerup", "click", "keyup", "input", "change", "drop"]);
const LOOKS_MS = [0, 80, 350];
// What changes later than this after a gesture is the page's own doing.
const OWN_WITHIN_MS = 1500;
const EDITING_CHORD = /^([azy]|Backspace|Delete|Home|End|Arrow.*|Control|Meta|Shift|Alt)$/i;

/** @typedef {import("./values.js").Reader} Reader */
/**
 * @typedef {object} Use
 * @property {number} id
 * @property {Reader} reader
 * @property {Set<Element>} before
 * @property {string} told The last value, as it was sent.
 * @property {boolean} described
 * @property {boolean} counts The last gesture is part of it, even if the value stays.
 * @property {boolean} onTrial The last gesture was an Enter, which is a step of its own unless the widget answers it.
 * @property {number} at
 */

/** @type {{say: (record: string, details?: object) => void, look: (elements: Element[]) => object}} */
let recorder;
/** @type {Use | null} */
let use = null;
/** @type {Use | null} A widget may commit only as the next one takes the focus. */
let previous = null;
/** What was pasted may have been copied during the recording, and must then be copied afresh. @type {WeakSet<Element>} */
const pasted = new WeakSet();
let count = 0;
let timer = 0;

/** @param {typeof recorder} given */
export function followWidgets(given) {
  recorder = given;
}

/** The field of the select, picker or tag box that an element is drawn in. @param {Element} hit */
function fieldAt(hit) {
  const chain = lineage(hit, 7);
  const control = closest(hit, (at) => at.matches(CONTROL_SELECTOR));
  const inner = (/** @type {Element} */ at) => [...at.querySelectorAll(`[role=combobox],${TEXT_INPUT}`)]
    .filter((field) => field.checkVisibility({ visibilityProperty: true }) && !isTwin(field) && !inLayer(field, at));
  const outer = chain.find((at) => at.role === "combobox");
  if (outer) return inner(outer).find((field) => field.role === "combobox") ?? outer;
  if (hit.matches(TEXT_INPUT)) return hit;
  const fields = chain.map(inner).find((found) => found.length) ?? [];
  if (fields.length && fields.length <= 2) {
    const shell = shellOf(fields[0]);
    const [edge, box] = [shell.getBoundingClientRect(), (control ?? hit).getBoundingClientRect()];
    const beside = control && hasPopup(control) && box.width < 60 && box.top < edge.bottom && box.bottom > edge.top && Math.abs(box.left - edge.right) < 70;
    if (isWithin(hit, shell) || beside) return fields[0];
  }
  return control && (hasPopup(control) || control.matches("button,[role=button]")) ? control : null;
}

/** @type {(hit: Element, pressed: boolean) => Reader | null} */
function readerAt(hit, pressed) {
  const editor = editorAt(hit);
  if (editor && isWithin(hit, editor.surface) && patternOf(editor.field) === "editor") return pasted.has(editor.field) ? null : editorReader(editor);
  const chain = lineage(hit, 7);
  const group = chain.find((at) => segmentsIn(at).length);
  if (group) return segmentsReader(group);
  const control = closest(hit, (at) => at.matches(CONTROL_SELECTOR));
  for (const at of !control || control.matches("[role=slider],[type=range]") ? chain.slice(0, 4) : []) {
    const sliders = [at, ...at.querySelectorAll("[role=slider],[type=range]")].filter((each) => patternOf(each) === "slider");
    const { width, height } = at.getBoundingClientRect();
    if (sliders.length && Math.min(width, height) < 80) return sliderReader(sliders, at);
  }
  const field = fieldAt(hit);
  if (field && (!field.matches("button,[role=button]") || hasPopup(field) || !pressed || !orderReader(hit)?.gripped)) return choiceReader(field);
  const cell = control ? null : chain.find((at) => at.matches(CELLS));
  const order = pressed ? orderReader(hit) : null;
  return cell ? cellReader(cell, order) : order;
}

/** A form that a button opens is no part of the button, and its fields are widgets of their own. @type {(popup: Element, opener: Element) => boolean} */
const isForm = (popup, opener) => {
  const fields = [...popup.querySelectorAll(`${TEXT_INPUT},textarea,select,[contenteditable=true],[role=combobox],[role=slider],[role=spinbutton],[aria-haspopup=listbox],[role=grid]`)]
    .filter(isDrawn);
  if (!fields.length || monthsIn([popup]).length) return false;
  return fields.length > 1 || (opener.matches("button,[role=button]") && !popup.matches(LISTS) && !popup.querySelector(LISTS));
};

/** @param {Use} current */
function popupsIn({ reader: { opens, field, shell }, before }) {
  return opens && field.isConnected ? popupsOf(field, shell, before).filter((popup) => !isForm(popup, field)) : [];
}

/** @param {Use | null} current */
function tell(current) {
  if (!current || performance.now() - current.at > OWN_WITHIN_MS || (current === previous && current.told !== "null")) return;
  const popups = reading(() => popupsIn(current));
  const found = reading(() => current.reader.read(popups));
  // A form that Enter has submitted may be emptied.
  if (found === undefined || (!found && current.onTrial && !popups.length)) return;
  const { holder, ...value } = found ?? {};
  const told = JSON.stringify(found && value);
  if (told !== current.told || popups.length) current.onTrial = false;
  if (told === current.told && !(found && current.counts)) return;
  const described = holder && !current.described ? recorder.look([holder]) : {};
  Object.assign(current, { told, counts: false, described: current.described || Boolean(holder) });
  recorder.say("widget", { phase: "value", id: current.id, found: found && value, ...described });
}

function tellAll() {
  tell(previous);
  tell(use);
}

export function endWidget() {
  if (use) recorder.say("widget", { phase: "end", id: use.id });
  [previous, use] = [use, null];
}

/** Iris's own step, or the recording's end. */
export function dropWidgets() {
  endWidget();
  previous = null;
}

export function widgetsChanged() {
  if (use || previous) timer ||= setTimeout(() => {
    timer = 0;
    tellAll();
  }, 30);
}

export const flushWidgets = tellAll;

/** @param {Event} event */
function isCommand(event) {
  if (!(event instanceof KeyboardEvent)) return event instanceof InputEvent && /Paste|Cut|^format/.test(event.inputType);
  const held = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  return (held && !EDITING_CHORD.test(event.key)) || (event.key === "Enter" && (event.shiftKey || event.altKey)) || /^F\d\d?$/.test(event.key) && event.key !== "F2";
}

/**
 * Called before the event is reported, and before the page has seen it.
 * @param {Event} event
 * @param {Element} source
 */
export function noteWidget(event, source) {
  if (ENDINGS.has(event.type) && use) {
    use.at = performance.now();
    use.reader.note?.(event, source, []);
    for (const ms of LOOKS_MS) setTimeout(tellAll, ms);
  }
  if (event.type === "paste") pasted.add(editorAt(source)?.field ?? source);
  if (!GESTURES.has(event.type)) return;
  tellAll();
  if (isCommand(event) || (event instanceof PointerEvent && event.button !== 0)) return endWidget();
  const pressed = event.type === "pointerdown";
  const key = event instanceof KeyboardEvent ? event.key : "";
  let popups = reading(() => (use ? popupsIn(use) : []));
  if (use) {
    const { reader } = use;
    const within = [reader.shell, reader.field, ...popups].some((part) => isWithin(source, part));
    // A press on blank space that only puts the pop-up away belongs to it.
    const dismisses = popups.length > 0 && (!pressed || !closest(source, (at) => at.matches(`${CONTROL_SELECTOR},label,${CELLS}`))) && !takesText(source) &&
      (!pressed || source.childElementCount > 0 || !source.textContent?.trim());
    const afresh = pressed && !popups.length && reader.once?.(use.told !== "null");
    if ((use.onTrial && event.type !== "beforeinput") || afresh || !(within || dismisses || reading(() => fieldAt(source)) === reader.field)) endWidget();
  }
  if (!use) {
    const reader = reading(() => readerAt(source, pressed));
    if (!reader) return;
    const before = reader.opens ? reading(layersNow) : new Set();
    use = { id: ++count, reader, before, told: "null", described: reader.certain, counts: false, onTrial: false, at: 0 };
    recorder.say("widget", { phase: "begin", id: use.id, ...(reader.certain && recorder.look([reader.field])) });
    popups = reading(() => (use ? popupsIn(use) : []));
  }
  const { reader } = use;
  use.at = performance.now();
  if (event.type !== "beforeinput") Object.assign(use, { counts: popups.length > 0 || Boolean(reader.takes?.(key)), onTrial: key === "Enter" && !popups.length });
  if (use.counts) use.onTrial = false;
  reading(() => reader.note?.(event, source, popups));
}
