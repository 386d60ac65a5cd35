// Tell Python which texts came and went after real input, so that a message counts even if it was brief.
import { parentOf, squeeze } from "../dom/dom.js";
import { tell } from "../tell.js";

const LONGEST = 200;
const ROOM_FOR_PASSAGES = 30_000;
const MOST_NODES = 400;
// A page that never rests is reported on only so often, and for so long, after each input.
const MOST_REPORTS = 150;
const LISTENING_MS = 120_000;
const BY_TIMER_MS = 60;
const MARKED = "[role=status],[role=alert],[role=alertdialog],output,[aria-live]:not([aria-live=off])";
const MESSAGE_CLASS = /(?:^|[\s_-])(?:alert|toast|flash|snackbar|notice|notification|messagelist|success)(?:$|[\s_-])/i;
const ERROR_CLASS = /(?:^|[\s_-])(?:errors?(?:note|list)?|danger|invalid|negative)(?:$|[\s_-])/i;
const ROWS = "tr,li,article,[role=row],[role=listitem],[role=option]";
const FIELDS = "input,select,textarea";
const NO_MESSAGE = "script,style,noscript,title,select,textarea,[contenteditable=true],[contenteditable=''],button,label,[role=button]";
const REVEALING = new Set(["hidden", "open", "class", "style"]);

let inputAt = -Infinity;
let reports = 0;
let removed = "";
let toldCharset = false;
/** @type {Map<Element, string>} */
let told = new Map();
/** @type {WeakMap<Element, boolean>} */
const wasDrawn = new WeakMap();

/** @param {Element} element */
function isDrawn(element) {
  return element.checkVisibility({ visibilityProperty: true });
}

/** A short text that floats over the page, whatever its markup says. @param {Element} element */
function isToast(element) {
  return (element.textContent ?? "").length <= LONGEST && getComputedStyle(element).position === "fixed" &&
    !element.matches(`${ROWS},nav,header,footer,[role=tooltip],[role=menu]`) && !element.querySelector(`${FIELDS},${ROWS},[role=tooltip]`) &&
    element.querySelectorAll("a,button").length < 2;
}

/**
 * What kind of place holds a text, and the classes that style it there.
 * @param {Element} element
 */
function placeOf(element) {
  const classes = [];
  for (let at = /** @type {Element | null} */ (element), levels = 4; at && at !== document.body && levels--; at = parentOf(at)) {
    const own = at.getAttribute("class") ?? "";
    classes.push(own);
    const error = ERROR_CLASS.test(own);
    if (!error && !at.matches(MARKED) && !MESSAGE_CLASS.test(own) && !isToast(at)) continue;
    if (at.querySelector("table,form,input:not([type=hidden])") && at !== element) break;
    const alert = at.matches("[role^=alert],[aria-live=assertive]");
    return { kind: classes.some((each) => ERROR_CLASS.test(each)) ? "error" : alert ? "alert" : "status", style: classes.join(" ") };
  }
  return { kind: element.closest(ROWS) ? "row" : "text", style: "" };
}

/**
 * The sentence that a text node is part of.
 * @param {Node} node
 */
function lineAround(node) {
  let line = node.parentElement;
  if (!line || line.closest(NO_MESSAGE)) return null;
  for (let up; (up = line.parentElement) && !line.matches(MARKED) && getComputedStyle(line).display === "inline"; line = up)
    if (up === document.body || (up.textContent ?? "").length > LONGEST * 3 || up.querySelector(`${FIELDS},button`)) break;
  return line;
}

/** @param {Node[]} roots */
function linesIn(roots) {
  /** @type {Set<Element>} */
  const lines = new Set();
  let room = MOST_NODES;
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node = root instanceof Text ? root : walker.nextNode(); node && room > 0; node = walker.nextNode()) {
      const line = /\S/.test(node.nodeValue ?? "") && node.isConnected && room-- ? lineAround(node) : null;
      if (line) lines.add(line);
    }
  }
  return [...lines];
}

/** @param {Element} line */
function textOfLine(line) {
  const short = line.isConnected && (line.textContent ?? "").length <= LONGEST * 5;
  const text = short && isDrawn(line) ? squeeze(/** @type {HTMLElement} */ (line).innerText ?? "") : "";
  return text.length <= LONGEST ? text : "";
}

/** @param {Element[]} lines */
function describe(lines) {
  return lines.flatMap((line) => {
    const text = textOfLine(line);
    wasDrawn.set(line, text !== "");
    if (text && told.size < MOST_NODES) told.set(line, text);
    return text ? [{ text, ...placeOf(line) }] : [];
  });
}

/** Long lines, which count only where they have the run's data. @param {Element[]} lines */
function passagesIn(lines) {
  let room = ROOM_FOR_PASSAGES;
  return lines.flatMap((line) => {
    const { length } = line.textContent ?? "";
    if (length <= LONGEST / 2 || length > room || wasDrawn.get(line) || !isDrawn(line)) return [];
    if (line.querySelector(`${MARKED},${FIELDS},[contenteditable]`)) return [];
    room -= length;
    return [{ text: squeeze(/** @type {HTMLElement} */ (line).innerText ?? ""), ...placeOf(line) }];
  });
}

/** Of an element that is no longer drawn. @param {Element} element */
function wordsIn(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const words = [];
  while (walker.nextNode() && words.length < 60) words.push(walker.currentNode.nodeValue);
  return squeeze(words.join(" ")).slice(0, LONGEST * 2).toWellFormed();
}

function messages() {
  return [...document.querySelectorAll(`${MARKED},[class*=alert],[class*=toast],[class*=flash],[class*=message],[class*=error]`)].slice(0, 40);
}

/** @param {Event} event */
export function noteInput(event) {
  if (!event.isTrusted) return;
  if (!toldCharset) tell({ change: { charset: document.characterSet } });
  toldCharset = true;
  [inputAt, reports, removed, told] = [performance.now(), 0, "", new Map()];
  // A message that is here now is an old one, even if it is restyled as it fades.
  if (event.type === "pointerdown" || /** @type {KeyboardEvent} */ (event).key === "Enter")
    for (const line of linesIn(messages())) wasDrawn.set(line, isDrawn(line));
}

/** @param {MutationRecord[]} records */
export function reportChanges(records) {
  const afterMs = performance.now() - inputAt;
  if (afterMs > LISTENING_MS || reports >= MOST_REPORTS) return;
  /** @type {Node[]} */
  const added = [];
  /** @type {Set<Element>} */
  const restyled = new Set();
  /** @type {string[]} The rows that were taken away. */
  const left = [];
  let [rows, rebuilt] = [false, false];
  for (const record of records.slice(0, 2_000)) {
    const { target } = record;
    if (record.type === "attributes") {
      const element = /** @type {Element} */ (target);
      // An editor may hand its text to the form a moment after the last key.
      if (record.attributeName === "value" && element.matches("input[type=hidden]")) rebuilt = true;
      if (!REVEALING.has(record.attributeName ?? "")) continue;
      if (element.matches(ROWS)) rows = true;
      else if (restyled.size < 20 && element.childElementCount <= 6 && !element.matches(FIELDS) && !element.querySelector(FIELDS) &&
        (element.textContent ?? "").length <= LONGEST * 2) restyled.add(element);
      continue;
    }
    rebuilt = true;
    for (const node of record.type === "characterData" ? [target] : record.addedNodes) added.push(node);
    // A message that is wrapped as soon as it is added was not there before.
    const isNew = added.length < 50 && added.some((node) => node.contains(target));
    for (const node of isNew ? [] : record.removedNodes) if (removed.length < 20_000) removed += ` ${squeeze(node.textContent ?? "")}`;
    for (const node of record.removedNodes) {
      if (!(node instanceof Element && node.matches(ROWS))) continue;
      rows = true;
      if (left.length < 50 && !node.isConnected) left.push(wordsIn(node));
    }
  }
  if (!rebuilt && !rows && !restyled.size) return;
  /** @type {string[]} */
  const gone = [];
  for (const [line, text] of told) if (textOfLine(line) !== text && told.delete(line)) gone.push(text);
  const revealed = linesIn([...restyled]).filter((line) => !(wasDrawn.get(line) && isDrawn(line)));
  const drawn = linesIn(added);
  const found = describe([...new Set([...drawn, ...revealed])]);
  const passages = passagesIn(drawn).filter(({ text }) => !removed.includes(text));
  // Text that is only drawn again, along with its neighbours, is no news.
  const shown = found.filter(({ text, kind }) => found.length === 1 || kind === "row" || gone.includes(text) || !removed.includes(text));
  rows ||= shown.some(({ kind }) => kind === "row");
  if (!shown.length && !passages.length && !gone.length && !rows && !(rebuilt && afterMs >= BY_TIMER_MS)) return;
  reports++;
  tell({ change: { shown, passages, gone, left, rows, afterMs } });
}

function pageText() {
  return squeeze(document.body?.innerText ?? "").slice(0, 30_000).toWellFormed();
}

/** A form's answer replaces the page, and only what is not on it now will be news. */
export function noteLeaving(/** @type {any} */ event) {
  if (event.formData) tell({ change: { before: pageText() } });
}

/**
 * What a page that has just arrived shows. Its changes are reported from now on.
 * @param {boolean | null} withText
 */
export function arrival(withText) {
  [inputAt, reports] = [performance.now(), 0];
  const main = document.querySelector("main,[role=main]");
  const passwords = [...document.querySelectorAll("input[type=password]")].filter(isDrawn);
  const named = /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll(`:is(${FIELDS})[name]`)].slice(0, 400));
  const held = named.filter((field) => !/^(hidden|password|checkbox|radio|submit|button|search)$/.test(field.type));
  const lines = linesIn([...messages(), ...(main ? [main] : []), document.body ?? document.documentElement]);
  return {
    values: held.map((field) => (field instanceof HTMLSelectElement ? field.selectedOptions[0]?.label ?? "" : field.value).slice(0, 5_000).toWellFormed()),
    shown: describe(lines),
    passages: passagesIn(lines),
    text: withText ? pageText() : "",
    login: passwords.length === 1,
    fields: named.filter(isDrawn).slice(0, 200).map((field) => field.getAttribute("name")),
    invalid: document.querySelector("[aria-invalid=true]") !== null,
  };
}
