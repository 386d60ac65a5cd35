// A check, in constant time, that a map still holds.
// Blind spots: a style-sheet change that moves none of the sampled elements, a value set by script in an
// unsampled field, and a shadow root attached to an element that stays the same size.
import { markMutated } from "./changes.js";
import { rememberPassword, takesText } from "../dom/controls.js";
import { noteTitleChange } from "../dom/titles.js";
import { noteInput, noteLeaving, reportChanges } from "../outcomes/messages.js";

const SAMPLES = 12;
const EVENTS = ["input", "change", "toggle"];
const INPUTS = ["pointerdown", "keydown", "input"];
// What frameworks change as a field gets the focus, a value or a verdict. Those left out may name an element.
const STYLING = /^(class|style|aria-(invalid|describedby|checked|pressed)|data-(?!test|cy|qa|command|tooltip|.*(title|label|tip|placeholder|icon|lucide|action|id|key)).*)$/;
const TELLING = "a,[role],[aria-label],[aria-labelledby],[title],[tabindex],[contenteditable]";

let changes = 0;
let restyles = 0;
let edits = 0;
/** When each element's own style was last set. @type {Map<Element, number>} */
const restyledAt = new Map();
let changedAt = performance.now();
/** @type {Element[]} */
let sample = [];
/** @type {MutationObserver | null} */
let observer = null;
/** @type {Set<() => void>} */
const waiters = new Set();

/**
 * The records that may change what an element is. Frameworks copy a field's value into its markup at each key, and
 * set attributes to what they were.
 * @param {MutationRecord[]} records
 */
function material(records) {
  /** @type {Map<Node, Set<string>>} */
  const seen = new Map();
  return records.filter(({ target, attributeName: name, attributeNamespace, oldValue }) => {
    if (name === null) return (target instanceof Text ? target.parentNode : target)?.nodeName !== "TEXTAREA";
    const element = /** @type {Element} */ (target);
    if (element instanceof HTMLInputElement && (name === "checked" || (name === "value" && takesText(element)))) return false;
    // Only an attribute's first record has the value from before them all.
    const names = seen.get(target) ?? new Set();
    if (names.has(name)) return false;
    seen.set(target, names.add(name));
    return element.getAttributeNS(attributeNamespace, name) !== oldValue;
  });
}

/** Whether it has no words and nothing that could be a target, as a ripple or an icon. @param {Node} node */
export function isDecoration(node) {
  if (/\S/.test(node.textContent ?? "")) return false;
  const plain = (/** @type {Element} */ each) => (each.matches("span,div,i") || each instanceof SVGElement) && !each.shadowRoot && !each.matches(TELLING);
  return !(node instanceof Element) || (plain(node) && [...node.querySelectorAll("*")].every(plain));
}

/** @param {MutationRecord} record */
function isStyling({ type, attributeName, addedNodes, removedNodes }) {
  return type === "childList" ? [...addedNodes, ...removedNodes].every(isDecoration) : STYLING.test(attributeName ?? "");
}

/** @param {MutationRecord[]} records */
function note(records) {
  if (!records.length) return;
  const found = material(records);
  if (!found.length) edits++;
  else if (found.every(isStyling)) restyles++;
  else changes++;
  found.forEach(markMutated);
  changedAt = performance.now();
  for (const record of records) {
    if (record.attributeName === "style") restyledAt.set(/** @type {Element} */ (record.target), changedAt);
    else if (record.attributeName === "title") noteTitleChange(/** @type {Element} */ (record.target), record.oldValue);
    else if (record.attributeName === "type" && record.oldValue === "password")
      rememberPassword(/** @type {Element} */ (record.target));
  }
  forgetRestyled();
  reportChanges(records);
  for (const wake of waiters) wake();
}

function noteEdit() {
  edits++;
}

let [scrolledAt, scrollIsOwn] = [-Infinity, false];

function noteScroll() {
  if (!scrollIsOwn) scrolledAt = performance.now();
  scrollIsOwn = false;
}

/** The next scroll event is Iris's own doing. */
export function expectScroll() {
  scrollIsOwn = true;
}

/** Whether the page may be scrolling itself right now, as it does to an anchor. */
export function latelyScrolled() {
  return performance.now() - scrolledAt < 100;
}

/** @param {Document | ShadowRoot} root */
export function watch(root) {
  observer ??= new MutationObserver(note);
  observer.observe(root, { subtree: true, childList: true, attributes: true, attributeOldValue: true, characterData: true });
  if (root !== document) return;
  for (const type of EVENTS) addEventListener(type, noteEdit, true);
  for (const type of INPUTS) addEventListener(type, noteInput, true);
  addEventListener("scroll", noteScroll, true);
  /** @type {any} */ (globalThis).navigation?.addEventListener("navigate", noteLeaving);
}

export function unwatch() {
  observer?.disconnect();
  for (const type of EVENTS) removeEventListener(type, noteEdit, true);
  for (const type of INPUTS) removeEventListener(type, noteInput, true);
  removeEventListener("scroll", noteScroll, true);
  /** @type {any} */ (globalThis).navigation?.removeEventListener("navigate", noteLeaving);
  sample = [];
}

/** @param {Element[]} elements Every mapped element, of which a few are measured from now on. */
export function resample(elements) {
  const stride = Math.max(1, (elements.length - 1) / (SAMPLES - 1));
  sample = [];
  for (let at = 0; Math.round(at) < elements.length; at += stride) sample.push(elements[Math.round(at)]);
}

/** Take in the mutations that have not been delivered yet. */
export function flush() {
  note(observer?.takeRecords() ?? []);
}

/** A number that stays while the tree and its attributes do. NaN, which equals nothing, if they are not watched. */
export function changeCount() {
  flush();
  return sample.length ? changes + restyles : NaN;
}

/** What binding a step depends on: the tree and its layout, but not scrolling or what is typed. */
export function structure() {
  flush();
  const root = document.documentElement;
  const shown = sample.map((element) => (element.checkVisibility({ visibilityProperty: true }) ? 1 : 0)).join("");
  return `${changes} ${root?.scrollWidth} ${root?.scrollHeight} ${shown}/${restyles}`;
}

/** Whether two answers of `structure` differ by no more than styling. @type {(one: string, other: string) => boolean} */
export function isOnlyRestyled(one, other) {
  return one.split("/")[0] === other.split("/")[0];
}

/** Everything a map shows, as far as it can be known cheaply. */
export function fingerprint() {
  let hash = 0;
  for (const character of location.href.slice(-200)) hash = (hash * 31 + character.charCodeAt(0)) | 0;
  for (const element of sample) {
    const box = element.getBoundingClientRect();
    const field = /** @type {HTMLInputElement} */ (element);
    const value = field.type === "password" ? "" : `${field.checked}${String(field.value).slice(0, 40)}`;
    for (const part of [box.x, box.y, box.width, box.height]) hash = (hash * 31 + Math.round(part)) | 0;
    for (let at = 0; at < value.length; at++) hash = (hash * 31 + value.charCodeAt(at)) | 0;
  }
  return `${structure()} ${edits} ${scrollX} ${scrollY} ${innerWidth} ${innerHeight} ${hash}`;
}

function forgetRestyled() {
  const now = performance.now();
  for (const [element, at] of restyledAt) if (now - at >= 100 || !element.isConnected) restyledAt.delete(element);
}

/** The elements that a script may be moving right now. */
export function latelyRestyled() {
  forgetRestyled();
  return [...restyledAt.keys()];
}

/**
 * Resolve at the next change to the tree, or after the time given, with how long the tree has been still.
 * @param {{timeoutMs: number, since?: string}} options
 * @returns {Promise<number>}
 */
export function nextChange({ timeoutMs, since }) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      waiters.delete(wake);
      resolve(performance.now() - changedAt);
    };
    const timer = setTimeout(wake, timeoutMs);
    waiters.add(wake);
    if (since !== undefined && since !== structure()) wake();
  });
}
