// Tells Python what a person or Playwright does to the page. Loaded beside Iris's own script, only while recording.
// A target is described as its event arrives, before the page can answer it or navigate away.
import { listenForCopies, release } from "../act/clipboard.js";
import { CONTROL_SELECTOR, closest, takesText } from "../dom/controls.js";
import { isWithin, squeeze } from "../dom/dom.js";
import { formatsOf, forgetSelection, isAllSelected, isRich, newSelection, typedIn, wasFormatted } from "./editors.js";
import { copiedSelection, isBlank, modifiersOf, offsetInDrawing, offsetOn, thinned } from "./details.js";
import { acted, hoversFor, noteArrivals, pageChanged, pointerEntered, pointerMoved, scrollsFor, stopScanning, takeStock,
  wheelTurned } from "./reveals.js";
import { dropWidgets, flushWidgets, followWidgets, noteWidget, widgetsChanged } from "./widgets.js";
import { boxBeside } from "../act/spots.js";
import { textOf } from "../dom/text.js";

const DRAG_FROM_PX = 8;
const STROKE_FROM_PX = 3;
const HELD_FROM_MS = 600;
const PICKED = "select,input:is([type=date],[type=time],[type=datetime-local],[type=month],[type=week],[type=range],[type=color],[type=file])";
const TICKED = "input:is([type=checkbox],[type=radio])";
const BOXES = "[role=checkbox],[role=switch],[role=menuitemcheckbox]";
const PRESSED = "a[href],button,summary,input:is([type=submit],[type=button],[type=reset],[type=image])";
const MODIFIER_KEYS = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|NumLock|Dead|Process|Unidentified|Fn|OS)$/;
const EDITING_KEYS = /^(Backspace|Delete|Insert|Home|End|ArrowLeft|ArrowRight)$/;
const BROWSER_CHORDS = /^(?:(?:Control|Meta)\+(?:Shift\+)?(?:[lrtwnqfp0=+-]|Tab)|Alt\+(?:Arrow(?:Left|Right)|Tab|F4)|F5|F11|F12)$/i;

/** Iris's own script, whose knowledge of closed roots, listeners and passwords this one shares. @returns {typeof import("../index.js").parts} */
const iris = () => /** @type {any} */ (globalThis).irisWorld.parts;
const roots = () => iris().allRoots();

/** @type {WeakMap<Element, number>} */
const numbers = new WeakMap();
let count = 0;
/** @type {{element: Element, x: number, y: number, at: number, button: number, stirred: boolean, released: boolean, path: number[][] | null} | null} */
let press = null;
/** @type {{element: Element, value: string, heard: boolean, had: string[], pasted: boolean} | null} */
let typing = null;
/** @type {{field: HTMLInputElement, was: boolean} | null} The box that the last press may turn, even by script. */
let box = null;
/** @type {{event: Event, stirred: boolean, settle: (taken: boolean) => void} | null} An event that counts only if the page takes it. */
let trial = null;
/** @type {Map<string, boolean>} The reported keys that are down, and whether there has been a press meanwhile. */
const keysDown = new Map();
let toldOfWheel = false;
const ending = new AbortController();
/** @type {Event | null} While it is being dispatched, an event made by a script is the page's own. */
let outer = null;
let opensChooser = false;
/** @type {File[]} For Python, which asks the debugger for their paths. */
export const files = [];

/** @param {Element} element */
function numberOf(element) {
  if (!numbers.has(element)) numbers.set(element, ++count);
  return numbers.get(element);
}

/** @type {(record: string, details?: object) => void} */
function say(record, details = {}) {
  const wellFormed = JSON.stringify({ record, ...details }, (_, part) => (typeof part === "string" ? part.toWellFormed() : part));
  iris().tell(JSON.parse(wellFormed));
}

/**
 * What stands in a plain text's place in some other items of its list. No map lists those by itself.
 * @param {Element} element
 */
function likeOf(element) {
  let below = "";
  for (let at = /** @type {Element | null} */ (element), levels = 4; at?.parentElement && levels--; at = at.parentElement) {
    const { localName, classList } = at;
    const items = [...at.parentElement.children].filter((each) => each !== at && each.localName === localName && each.classList[0] === classList[0]);
    const like = items.slice(0, 8).flatMap((item) => (below ? item.querySelector(`:scope${below}`) : item) ?? []);
    if (like.length && !at.matches("td,th")) return like.filter((each) => each.checkVisibility());
    below = ` > ${CSS.escape(localName)}${at.matches("td,th") ? `:nth-child(${[...at.parentElement.children].indexOf(at) + 1})` : ""}${below}`;
  }
  return [];
}

/**
 * The page, and for each element where it and the control around it are listed.
 * @param {Element[]} elements
 */
function look(elements) {
  const controls = elements.map((element) => closest(element, (at) => at.matches(CONTROL_SELECTOR)));
  const runs = elements.map((element) => squeeze([...element.childNodes].map((node) => (node instanceof Text ? node.data : "")).join(" ")));
  const texts = elements.flatMap((element, at) => (controls[at] ? [] : [textOf(element), runs[at]])).filter((text) => text && text.length < 100);
  const also = elements.flatMap((element, at) => [element, controls[at] ?? element]);
  if (!controls[0]) also.push(...likeOf(elements[0]));
  const page = iris().extract({ nextRef: 0, anonymous: true, brief: true, also, texts });
  const targets = elements.map((element, at) =>
    ({ own: page.found[2 * at], control: page.found[2 * at + 1], node: numberOf(controls[at] ?? element), run: runs[at] }));
  return { page: { ...page, hidden_text: "" }, targets };
}

/** Tell of a step on an element, after the hovers and the scrolling that it took to get there. @type {(kind: string, element: Element, details?: Record<string, unknown>) => void} */
function report(kind, element, details = {}) {
  const [hovers, scroll] = details.tentative ? [[], null] : [hoversFor(element, roots), scrollsFor(element)];
  const aside = [...hovers, ...(scroll?.scroller ? [scroll.scroller] : [])];
  say(kind, { ...look([element, ...aside]), hovers: hovers.length, scrolls: scroll?.pixels ?? [], ...details });
  [typing, box, toldOfWheel] = [null, null, false];
  acted(kind === "press" || hovers.length > 0);
}

/** Say what came of the last event. This runs once the page has dealt with it, and before the next. */
function settle() {
  const ended = trial?.event.eventPhase === Event.NONE ? trial : null;
  if (ended) trial = null;
  ended?.settle(ended.event.defaultPrevented || ended.stirred);
  if (box && box.field.checked !== box.was) {
    say("tick", { checked: box.field.checked });
    box = null;
  }
}

/** @type {(event: Event, then: (taken: boolean) => void) => void} */
function tryOut(event, then) {
  trial = { event, stirred: false, settle: then };
  setTimeout(settle);
}

/** A command acts on an editor's selection, so a replay must make the same one first. */
function tellSelection() {
  const selection = newSelection(iris().deepFocus());
  if (selection) say("select", { ...look([selection.editor]), place: selection.place, text: selection.text });
}

/** @param {Event} event */
function sourceOf(event) {
  const seen = event.composedPath()[0];
  if (!(seen instanceof Element)) return null;
  // A closed root shows only its host.
  const inner = event instanceof MouseEvent ? iris().elementAt(event.clientX, event.clientY) : iris().deepFocus();
  const root = inner?.getRootNode();
  return root instanceof ShadowRoot && root.mode === "closed" && inner && isWithin(inner, seen) ? inner : seen;
}

/** @type {(event: PointerEvent, hit: Element) => void} */
function onPress(event, hit) {
  press = null;
  opensChooser = false;
  const control = closest(hit, (at) => at.matches(`${CONTROL_SELECTOR},label`));
  const element = (control instanceof HTMLLabelElement && control.control) || hit;
  const onScrollbar = hit.clientWidth > 0 && hit.scrollHeight > hit.clientHeight && event.offsetX > hit.clientWidth;
  if (event.button > 2 || onScrollbar || element.closest(PICKED) || (control ?? element).matches(":disabled")) return;
  if (isRich(hit)) forgetSelection();
  else tellSelection();
  for (const key of keysDown.keys()) keysDown.set(key, true);
  const opensTab = event.button === 1 && control?.matches("a[href]");
  const modifiers = opensTab ? [navigator.platform.startsWith("Mac") ? "Meta" : "Control"] : modifiersOf(event);
  const offset = offsetOn(hit, event);
  const blank = !control && isBlank(hit);
  report("press", hit === document.documentElement ? document.body : element,
    { right: event.button === 2, middle: event.button === 1 && !opensTab, modifiers, offset, blank, drawn: offsetInDrawing(hit, event) });
  press = { element, x: event.clientX, y: event.clientY, at: event.timeStamp, button: event.button, stirred: false, released: false, path: offset && [] };
  watchBox((!control && !blank && boxBeside(hit)) || element);
  for (const root of roots()) observer.observe(root, CHANGES);
}

/** @param {Element} field */
function watchBox(field) {
  if (field instanceof HTMLInputElement && field.matches(TICKED)) box = { field, was: field.checked };
}

/** @param {PointerEvent} event */
function onMove(event) {
  pointerMoved(event);
  if (press && !press.released && event.isTrusted) press.path?.push([event.clientX - press.x, event.clientY - press.y]);
}

/** @param {MouseEvent} event */
function onRelease(event) {
  if (!press || press.released) return;
  press.released = true;
  const { element } = press;
  const [dx, dy] = [Math.round(event.clientX - press.x), Math.round(event.clientY - press.y)];
  const drew = press.path?.some((point) => Math.hypot(...point) >= STROKE_FROM_PX);
  if (!drew && Math.hypot(dx, dy) < DRAG_FROM_PX) {
    const under = iris().elementAt(event.clientX, event.clientY);
    if (!under || !isWithin(under, closest(element, (at) => at.matches(CONTROL_SELECTOR)) ?? element)) say("unclicked");
    const ms = Math.min(Math.round(event.timeStamp - press.at), 60_000);
    return void (ms >= HELD_FROM_MS && say("held", { ms }));
  }
  if (press.button === 2) return say("spoilt", { gap: "modified_drag" });
  if (press.path) return say("stroke", { through: thinned([...press.path, [event.clientX - press.x, event.clientY - press.y]]) });
  if (element.matches("html,body") && !press.stirred) return say("selecting");
  const under = document.elementsFromPoint(event.clientX, event.clientY);
  if (event.type !== "drop") {
    if (under[0] && element.closest(`${PRESSED},label`)?.contains(under[0])) return; // an unsteady click
    if (takesText(element) || getSelection()?.type === "Range") return say("selecting");
  }
  // A copy that follows the pointer is not where the thing was dropped.
  const ghost = closest(under[0] ?? null, (at) => /absolute|fixed/.test(getComputedStyle(at).position) && textOf(element) !== "" && textOf(at) === textOf(element));
  const onto = under.find((each) => !isWithin(each, element) && !(ghost && isWithin(each, ghost)));
  say("drag", { dx, dy, ...(onto && !isWithin(element, onto) ? look([onto]) : {}) });
}

/** @param {Element} field */
function textIn(field) {
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) return field.value;
  const text = /** @type {HTMLElement} */ (field).innerText.replaceAll("\u00a0", " ").replace(/[\u200b\ufeff]/g, "");
  return (field.querySelector("p") ? text.replaceAll("\n\n", "\n") : text).replace(/\n+$/, "");
}

/** @param {Element} field */
function beginTyping(field) {
  // The page may have taken the text and emptied the field, as one for tags does.
  const taken = typing?.element === field && typing.value !== "" && textIn(field) === "";
  if (typing?.element === field && !taken) return;
  const rich = isRich(field);
  report("type", field, { taken, box: field instanceof HTMLInputElement && field.maxLength === 1, rich,
    before: iris().isPassword(field) ? "" : textIn(field), replaces: isAllSelected(field) });
  typing = { element: field, value: textIn(field), heard: false, had: rich ? formatsOf(field) : [], pasted: false };
}

/** @param {boolean} edited */
function tellText(edited) {
  if (!typing) return;
  const value = textIn(typing.element);
  const { element, had, pasted } = typing;
  if (edited || value !== typing.value) {
    say("text", { value, secret: iris().isPassword(element), ...(isRich(element) && { formats: formatsOf(element), had, pasted }) });
    if (isRich(element)) typedIn(element);
  }
  typing.value = value;
}

/** @type {(event: InputEvent, field: Element) => void} */
function onBeforeInput(event, field) {
  if (!takesText(field) || field.matches(":read-only") || event.inputType.startsWith("format")) return;
  const breaksLine = /^insert(LineBreak|Paragraph)$/.test(event.inputType);
  if (breaksLine && field instanceof HTMLInputElement) return;
  if (breaksLine) say("newline", { rich: isRich(field) });
  beginTyping(field);
  if (typing?.value && isAllSelected(field)) say("replaces");
  // Some editors cancel the input and draw the text themselves.
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) setTimeout(tellText, 0, false);
}

/** @type {(event: Event, field: Element) => void} */
function onInput(event, field) {
  if (field instanceof HTMLSelectElement) {
    report("choose", field, { value: [...field.selectedOptions].map((option) => squeeze(option.label)).join("\n") });
  } else if (field instanceof HTMLInputElement && field.files) {
    const first = files.length;
    files.push(...field.files);
    if (field.files.length) report("upload", field, { first, names: [...field.files].map((file) => file.name), opened: opensChooser });
  } else if (field instanceof HTMLInputElement && field.matches(TICKED)) {
    // A script's `click()`, as in "select all", makes trusted input too.
    if (box?.field === field) settle();
    else if (outer instanceof KeyboardEvent && iris().deepFocus() === field) report("choose", field, { value: String(field.checked) });
  } else if (field instanceof HTMLInputElement && field.matches(PICKED)) {
    if (field.value) report("choose", field, { value: field.value });
  } else if (takesText(field) && event.isTrusted) {
    // A toolbar's command is the doing of the press, and formatting leaves the text as it was.
    if (isRich(field) && typing?.element !== field && (nestedInPress() || /^format/.test(/** @type {InputEvent} */ (event).inputType))) return;
    if (typing?.element !== field) beginTyping(field);
    if (typing) typing.heard = true;
    tellText(true);
  }
}

const nestedInPress = () => outer instanceof MouseEvent && outer.eventPhase !== Event.NONE;

/** Python hands over each file field whose dialog opens, as one that is not in the page tells no other listener. @param {HTMLInputElement} field */
export function watchChooser(field) {
  const tell = () => {
    const chosen = [...(field.files ?? [])];
    if (chosen.length && !files.includes(chosen[0])) say("chosen", { first: files.push(...chosen) - chosen.length, names: chosen.map((file) => file.name) });
  };
  say("chooser");
  field.addEventListener("input", tell, { capture: true, signal: ending.signal });
  if (!field.isConnected) tell();
}

/** @type {(event: ClipboardEvent, focus: Element) => void} */
function onCopy(_, focus) {
  if (press?.button === 0 && nestedInPress()) return; // A button's doing, of which the page's world tells.
  const { holder, ...parts } = copiedSelection(focus);
  say("copy", { ...parts, ...(holder && !iris().isPassword(holder) && look([holder])) });
}

/** @param {string} text What the page's own code copied. */
function onCopied(text) {
  const selected = outer?.type === "copy" && outer.eventPhase !== Event.NONE && !outer.defaultPrevented;
  if (!selected && !iris().armed()) say("copied", { text });
}

/** @type {(event: ClipboardEvent, focus: Element) => void} */
function onPaste(event, focus) {
  const text = event.clipboardData?.getData("text/plain") ?? "";
  if (event.clipboardData?.files.length && !text) return say("gap", { gap: "pasted_file" });
  const field = takesText(focus) && !focus.matches(":read-only");
  if (field) beginTyping(focus);
  say("pasted", { text, field });
  if (!field || !typing) return;
  typing.pasted = true;
  // A page spreads a pasted code over its boxes.
  const spread = focus instanceof HTMLInputElement && focus.maxLength === 1;
  tryOut(event, (taken) => (taken && spread ? say("text", { value: text.trim(), secret: iris().isPassword(focus) }) : tellText(false)));
  if (spread) typing.heard = true;
}

/** @type {(event: WheelEvent, under: Element) => void} */
function onWheel(event, under) {
  wheelTurned(under);
  if (toldOfWheel || !(event.ctrlKey || under.closest("canvas,svg,img"))) return;
  tryOut(event, () => {
    if (event.defaultPrevented && !toldOfWheel) say("gap", { gap: "wheel" });
    toldOfWheel ||= event.defaultPrevented;
  });
}

/** @param {DragEvent} event */
function onDrop(event) {
  if (event.dataTransfer?.files.length && (!press || press.released)) say("gap", { gap: "dropped_file" });
  else onRelease(event);
}

/** A key that is usually the browser's or the field's is a step if the page takes it. @type {(event: KeyboardEvent, focus: Element) => void} */
function tryKey(event, focus) {
  const before = takesText(focus) ? textIn(focus) : null;
  tellSelection();
  report("key", focus, { value: chordOf(event), tentative: true });
  tryOut(event, (taken) => {
    if (before === null || textIn(focus) === before) return void (taken && say("stirred"));
    beginTyping(focus);
    tellText(true);
  });
}

/** @param {KeyboardEvent} event */
function onKeyUp(event) {
  if (keysDown.get(event.code) && press) say("spoilt", { gap: "held_key" });
  keysDown.delete(event.code);
  // A mask may cancel the key and set the value itself.
  if (typing && !typing.heard) tellText(false);
}

/** @param {KeyboardEvent} event */
function chordOf(event) {
  const commands = [event.ctrlKey && "Control", event.metaKey && "Meta", event.altKey && "Alt"].filter(Boolean);
  const shift = event.shiftKey && (commands.length > 0 || event.key.length > 1);
  return [...commands, ...(shift ? ["Shift"] : []), event.key === " " ? "Space" : event.key].join("+");
}

/** @type {(event: KeyboardEvent, focus: Element) => void} */
function onKey(event, focus) {
  const [{ key }, chord] = [event, chordOf(event)];
  if (!key || MODIFIER_KEYS.test(key) || event.isComposing) return;
  if (event.repeat && keysDown.get(event.code)) return;
  press = null;
  if (!takesText(focus) && !/^(Enter|Tab|Escape)$/.test(key)) keysDown.set(event.code, false);
  if (BROWSER_CHORDS.test(chord)) return tryKey(event, focus);
  const command = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const character = [...key].length === 1;
  if (takesText(focus)) {
    const lines = !(focus instanceof HTMLInputElement);
    const moves = /^(Arrow|Page)/.test(key) && (focus.matches("[type=number]") || (lines && !focus.ariaExpanded));
    const unusual = /^Alt\+(?:.|Shift\+.|Arrow\w+)$|^(?:Control|Meta)\+(?:y|(?:Alt\+|Shift\+)+[acxyz])$/i.test(chord);
    if (unusual && !event.getModifierState("AltGraph") && !iris().isPassword(focus)) return tryKey(event, focus);
    if (character && !command && !focus.matches(":read-only")) beginTyping(focus);
    if (typing) typing.heard = false;
    if (character ? !command || /^[acvxyz]$/i.test(key) : moves || EDITING_KEYS.test(key)) return;
  } else if (focus.matches(`${TICKED},${BOXES}`) && chord === "Space") {
    report("press", focus);
    return watchBox(focus);
  } else if (focus.matches(PRESSED) && (chord === "Enter" || (chord === "Space" && !focus.matches("a")))) {
    tellSelection();
    return report("press", focus);
  } else if (focus.matches(TICKED) && !command && /^(.|Delete|Backspace|F\d+)$/.test(key)) {
    return tryKey(event, focus);
  } else if (focus.matches(`${PICKED},${TICKED}`) && !command && key !== "Escape" && (key !== "Enter" || focus.matches("select,[type=file]"))) {
    return;
  } else if (focus === document.body && /^(Space|PageUp|PageDown|Home|End)$/.test(chord)) {
    wheelTurned(focus);
    return tryKey(event, focus);
  } else if (character && !command && focus !== document.body && !focus.matches(`${CONTROL_SELECTOR},[tabindex],dialog`)) {
    return; // The host of a closed root that Iris has not found yet. The key may be part of a password.
  }
  if (!/^(Tab|Escape)$/.test(key)) tellSelection();
  report("key", focus, { value: chord });
}

/** @type {Record<string, (event: any, source: Element) => void>} */
const HANDLERS = {
  pointerover: (event, element) => pointerEntered(event, element, roots),
  pointerdown: onPress,
  pointerup: onRelease,
  drop: onDrop,
  click: (event, hit) => {
    if (event.detail === 0 && hit.matches("[accesskey]") && outer instanceof KeyboardEvent && outer.altKey) report("press", hit);
    setTimeout(settle);
  },
  copy: onCopy,
  cut: onCopy,
  paste: onPaste,
  // A popover closes with no change in the document.
  toggle: onStir,
  dblclick: (_, hit) => (hit instanceof HTMLOptionElement ? report("press", hit, { twice: true }) : press && say("twice")),
  wheel: onWheel,
  keydown: onKey,
  keyup: onKeyUp,
  beforeinput: onBeforeInput,
  input: onInput,
};
// These are only noted, as what a script's event may be nested in.
const TYPES = [...Object.keys(HANDLERS), "pointermove", "change", "submit"];

/** @param {Event} event */
function onEvent(event) {
  if (event.type === "pointermove") return onMove(/** @type {PointerEvent} */ (event));
  if (/^(pointerdown|keydown|beforeinput|wheel)$/.test(event.type) && event.isTrusted) settle();
  if (iris().armed()) {
    typing = press = box = null; // Iris's own step, which Python knows better.
    dropWidgets();
    return acted(true);
  }
  const source = sourceOf(event);
  const nested = outer !== null && outer.eventPhase !== Event.NONE;
  if (event.type === "click" && nested && source?.matches("input[type=file]")) opensChooser = press !== null;
  // Playwright sets options, dates and files by script. Unlike a page's, its `input` is composed, and stands alone.
  const playwright = event.type === "input" && event.composed && !nested && source?.matches(PICKED);
  if (!source || !(event.isTrusted || playwright)) return;
  noteWidget(event, source);
  HANDLERS[event.type]?.(event, source);
  if (!nested && !(event.type === "click" && outer instanceof KeyboardEvent && source.matches(TICKED))) outer = event;
}

function onStir() {
  if (press && !press.stirred) say("stirred");
  if (press) press.stirred = true;
  if (trial) trial.stirred = true;
}

const CHANGES = { subtree: true, childList: true, attributes: true, characterData: true };
const observer = new MutationObserver((records) => {
  if (records.some(({ target }) => target === document)) wire("addEventListener"); // document.open() drops listeners
  onStir();
  if (wasFormatted()) say("formatted");
  noteArrivals(records);
  pageChanged(roots);
  widgetsChanged();
});

/** Python calls this too, before Playwright acts on a page that has changed. */
export const onReady = () => {
  flushWidgets();
  takeStock(roots());
};
const onNavigate = (/** @type {any} */ event) => event.navigationType === "traverse" && !event.userInitiated && say("traversed");

/** @param {"addEventListener" | "removeEventListener"} verb */
function wire(verb) {
  for (const type of TYPES) window[verb](type, onEvent, { capture: true, passive: false }); // or a wheel has scrolled already
  window[verb]("DOMContentLoaded", onReady);
  /** @type {any} */ (window).navigation?.[verb]("navigate", onNavigate);
}

/** The last steps were taken back, so what comes next continues none of them. */
export function forget() {
  typing = press = box = null;
}

export function start() {
  followWidgets({ say, look });
  wire("addEventListener");
  observer.observe(document, CHANGES);
  listenForCopies(onCopied, ending.signal);
  if (document.readyState !== "loading" && Object.hasOwn(globalThis, "irisWorld")) onReady();
}

export function stop() {
  dropWidgets();
  wire("removeEventListener");
  observer.disconnect();
  ending.abort();
  release();
  stopScanning();
  Reflect.deleteProperty(globalThis, "irisRecorder");
}
