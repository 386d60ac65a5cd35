// Tells Python what a person or Playwright does to the page. Loaded beside Iris's own script, only while recording.
// A target is described as its event arrives, before the page can answer it or navigate away.
import { CONTROL_SELECTOR, closest, takesText } from "./controls.js";
import { isWithin, squeeze } from "./dom.js";
import { acted, hoversFor, noteArrivals, pageChanged, pointerEntered, pointerMoved, scrollsFor, stopScanning, takeStock,
  wheelTurned } from "./record-reveals.js";
import { textOf } from "./text.js";

const DRAG_FROM_PX = 8;
const PICKED = "select,input:is([type=date],[type=time],[type=datetime-local],[type=month],[type=week],[type=range],[type=color],[type=file])";
const TICKED = "input:is([type=checkbox],[type=radio])";
const PRESSED = "a[href],button,summary,input:is([type=submit],[type=button],[type=reset],[type=image])";
const MODIFIER_KEYS = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|NumLock|Dead|Process|Unidentified|Fn|OS)$/;
const EDITING_KEYS = /^(Backspace|Delete|Insert|Home|End|ArrowLeft|ArrowRight)$/;
const BROWSER_CHORDS = /^(?:(?:Control|Meta)\+(?:Shift\+)?(?:[lrtwnqfp0=+-]|Tab)|Alt\+(?:Arrow(?:Left|Right)|Tab|F4)|F5|F11|F12)$/i;

/** Iris's own script, whose knowledge of closed roots, listeners and passwords this one shares. @returns {typeof import("./index.js").parts} */
const iris = () => /** @type {any} */ (globalThis).irisWorld.parts;
const roots = () => iris().allRoots();

/** @type {WeakMap<Element, number>} */
const numbers = new WeakMap();
let count = 0;
/** @type {{element: Element, x: number, y: number, stirred: boolean, released: boolean} | null} */
let press = null;
/** @type {{element: Element, value: string, heard: boolean} | null} */
let typing = null;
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
 * The page, and for each element where it and the control around it are listed.
 * @param {Element[]} elements
 */
function look(elements) {
  const controls = elements.map((element) => closest(element, (at) => at.matches(CONTROL_SELECTOR)));
  const runs = elements.map((element) => squeeze([...element.childNodes].map((node) => (node instanceof Text ? node.data : "")).join(" ")));
  const texts = elements.flatMap((element, at) => (controls[at] ? [] : [textOf(element), runs[at]])).filter((text) => text && text.length < 100);
  const also = elements.flatMap((element, at) => [element, controls[at] ?? element]);
  const page = iris().extract({ nextRef: 0, anonymous: true, brief: true, also, texts });
  const targets = elements.map((element, at) =>
    ({ own: page.found[2 * at], control: page.found[2 * at + 1], node: numberOf(controls[at] ?? element), run: runs[at] }));
  return { page: { ...page, hidden_text: "" }, targets };
}

/** Tell of a step on an element, after the hovers and the scrolling that it took to get there. @type {(kind: string, element: Element, details?: object) => void} */
function report(kind, element, details = {}) {
  const [hovers, scroll] = [hoversFor(element, roots), scrollsFor(element)];
  const aside = [...hovers, ...(scroll?.scroller ? [scroll.scroller] : [])];
  say(kind, { ...look([element, ...aside]), hovers: hovers.length, scrolls: scroll?.pixels ?? [], ...details });
  typing = null;
  acted(kind === "press" || hovers.length > 0);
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
  const opensTab = (event.ctrlKey || event.metaKey) && control?.matches("a[href]");
  if (event.button === 1 || event.button > 2 || onScrollbar || opensTab || element.closest(PICKED)) return;
  if (element.matches("html,body") || (control ?? element).matches(":disabled")) return;
  report("press", element, { right: event.button === 2, point: hit.localName === "canvas" && window === top && [event.clientX, event.clientY] });
  press = { element, x: event.clientX, y: event.clientY, stirred: false, released: false };
}

/** @param {MouseEvent} event */
function onRelease(event) {
  if (!press || press.released) return;
  press.released = true;
  const { element } = press;
  const [dx, dy] = [Math.round(event.clientX - press.x), Math.round(event.clientY - press.y)];
  if (Math.hypot(dx, dy) < DRAG_FROM_PX) return;
  const under = document.elementsFromPoint(event.clientX, event.clientY);
  if (event.type !== "drop") {
    if (under[0] && element.closest(`${PRESSED},label`)?.contains(under[0])) return; // an unsteady click
    if (takesText(element) || getSelection()?.type === "Range") return say("selecting");
  }
  const onto = under.find((each) => !isWithin(each, element));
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
  report("type", field, { taken, box: field instanceof HTMLInputElement && field.maxLength === 1 });
  typing = { element: field, value: textIn(field), heard: false };
}

/** @param {boolean} edited */
function tellText(edited) {
  if (!typing) return;
  const value = textIn(typing.element);
  if (edited || value !== typing.value) say("text", { value, secret: iris().isPassword(typing.element) });
  typing.value = value;
}

/** @type {(event: InputEvent, field: Element) => void} */
function onBeforeInput(event, field) {
  if (!takesText(field) || field.matches(":read-only")) return;
  const breaksLine = /^insert(LineBreak|Paragraph)$/.test(event.inputType);
  if (breaksLine && field instanceof HTMLInputElement) return;
  if (breaksLine) say("newline");
  beginTyping(field);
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
    if (press?.element === field) say("tick", { value: String(field.checked) });
    else if (outer instanceof KeyboardEvent && iris().deepFocus() === field) report("choose", field, { value: String(field.checked) });
  } else if (field instanceof HTMLInputElement && field.matches(PICKED)) {
    if (field.value) report("choose", field, { value: field.value });
  } else if (takesText(field) && event.isTrusted) {
    if (typing?.element !== field) beginTyping(field);
    if (typing) typing.heard = true;
    tellText(true);
  }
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
  if (!key || MODIFIER_KEYS.test(key) || event.isComposing || BROWSER_CHORDS.test(chord)) return;
  press = null;
  const command = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const character = [...key].length === 1;
  if (takesText(focus)) {
    const lines = !(focus instanceof HTMLInputElement);
    const moves = /^(Arrow|Page)/.test(key) && (focus.matches("[type=number]") || (lines && !focus.ariaExpanded));
    if (character && !command && !focus.matches(":read-only")) beginTyping(focus);
    if (typing) typing.heard = false;
    if (character ? !command || /^[acvxyz]$/i.test(key) : moves || EDITING_KEYS.test(key)) return;
  } else if (focus.matches(PRESSED) && (chord === "Enter" || (chord === "Space" && !focus.matches("a")))) {
    return report("press", focus);
  } else if (focus.matches(`${PICKED},${TICKED}`) && !command && key !== "Escape" && (key !== "Enter" || focus.matches("select,[type=file]"))) {
    return;
  } else if (focus === document.body && /^(Space|PageUp|PageDown|Home|End)$/.test(chord)) {
    return wheelTurned(focus);
  } else if (character && !command && focus !== document.body && !focus.matches(`${CONTROL_SELECTOR},[tabindex]`)) {
    return; // The host of a closed root that Iris has not found yet. The key may be part of a password.
  }
  report("key", focus, { value: chord });
}

/** @type {Record<string, (event: any, source: Element) => void>} */
const HANDLERS = {
  pointerover: (event, element) => pointerEntered(event, element, roots),
  pointerdown: onPress,
  pointerup: onRelease,
  drop: onRelease,
  dblclick: (_, hit) => (hit instanceof HTMLOptionElement ? report("press", hit, { twice: true }) : press && say("twice")),
  wheel: (_, element) => wheelTurned(element),
  keydown: onKey,
  // A mask may cancel the key and set the value itself.
  keyup: () => typing && !typing.heard && tellText(false),
  beforeinput: onBeforeInput,
  input: onInput,
};
// These are only noted, as what a script's event may be nested in.
const TYPES = [...Object.keys(HANDLERS), "pointermove", "click", "change", "submit"];

/** @param {Event} event */
function onEvent(event) {
  if (event.type === "pointermove") return pointerMoved(/** @type {MouseEvent} */ (event));
  if (iris().armed()) {
    typing = press = null; // Iris's own step, which Python knows better.
    return acted(true);
  }
  const source = sourceOf(event);
  const nested = outer !== null && outer.eventPhase !== Event.NONE;
  if (event.type === "click" && nested && source?.matches("input[type=file]")) opensChooser = press !== null;
  // Playwright sets options, dates and files by script. Unlike a page's, its `input` is composed, and stands alone.
  const playwright = event.type === "input" && event.composed && !nested && source?.matches(PICKED);
  if (!source || !(event.isTrusted || playwright)) return;
  HANDLERS[event.type]?.(event, source);
  if (!nested && !(event.type === "click" && outer instanceof KeyboardEvent && source.matches(TICKED))) outer = event;
}

const observer = new MutationObserver((records) => {
  if (press && !press.stirred) say("stirred");
  if (press) press.stirred = true;
  noteArrivals(records);
  pageChanged(roots);
});

/** Python calls this too, before Playwright acts on a page that has changed. */
export const onReady = () => takeStock(roots());
const onNavigate = (/** @type {any} */ event) => event.navigationType === "traverse" && !event.userInitiated && say("traversed");

/** @param {"addEventListener" | "removeEventListener"} verb */
function wire(verb) {
  for (const type of TYPES) window[verb](type, onEvent, { capture: true, passive: false }); // or a wheel has scrolled already
  window[verb]("DOMContentLoaded", onReady);
  /** @type {any} */ (window).navigation?.[verb]("navigate", onNavigate);
}

export function start() {
  wire("addEventListener");
  observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  if (document.readyState !== "loading" && Object.hasOwn(globalThis, "irisWorld")) onReady();
}

export function stop() {
  wire("removeEventListener");
  observer.disconnect();
  stopScanning();
  Reflect.deleteProperty(globalThis, "irisRecorder");
}
