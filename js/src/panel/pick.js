// Describes the element that a person has picked, and marks elements for them. Loaded only while they are asked.
// The pointing itself is Chromium's inspect mode, whose clicks never reach the page.
import { CONTROL_SELECTOR, checkedOf, closest, valueOf } from "../dom/controls.js";
import { identify } from "../dom/hints.js";
import { fieldsOf, itemsAround, keysOf, listOf, nameOf, within } from "./selectors.js";
import { roleOf } from "../dom/roles.js";
import { plain, textOf } from "../dom/text.js";

const TABLES = "table,[role=table],[role=grid],[role=treegrid]";
const MOST_MARKS = 200;
const COLOUR = "#5541d9";

/** Iris's own script, which knows the closed roots, the refs and the passwords. @returns {typeof import("../index.js").parts} */
const iris = () => /** @type {any} */ (globalThis).irisWorld.parts;

/** @type {Element[]} Python knows them by their place here. */
const held = [];

/** @param {Node | {element: Element}} node A pseudo-element stands for the one that it is drawn in. */
export function hold(node) {
  const element = node instanceof Element ? node : "element" in node ? node.element : node.parentElement;
  return element?.ownerDocument === document ? held.push(element) - 1 : null;
}

/** @param {Element} element */
function controlOf(element) {
  const control = closest(element, (at) => at.matches(`${CONTROL_SELECTOR},label`) || iris().mappedEntry(at)?.role === "clickable");
  return control instanceof HTMLLabelElement ? control.control : control;
}

/** What bears these words, for a person without a pointer. @param {string} words */
export function search(words) {
  const wanted = plain(words);
  const all = iris().allRoots().flatMap((root) => [...root.querySelectorAll("body *, :host *")]).filter((each) => each.checkVisibility());
  const named = all.map((element) => {
    const role = element.matches(CONTROL_SELECTOR) ? roleOf(element) : "";
    const own = [...element.childNodes].some((node) => node instanceof Text && node.data.trim()) && !controlOf(element);
    return { element, role: role || "text", name: role ? identify(element, role).name : own ? textOf(element, 200) : "" };
  });
  return named.filter(({ name }) => plain(name).includes(wanted)).slice(0, 9).map(({ element, role, name }) => ({ role, name, number: hold(element) }));
}

/** @type {(element: Element) => {path: string, selector: string, role: string, name: string}} */
function recordOf(element) {
  const page = iris().extract({ nextRef: 0, anonymous: true, brief: true, also: [element] });
  const { path = "", selector = "", role = "", name = "" } = page.elements[page.found[0]] ?? {};
  return { path, selector, role, name };
}

/** The element, or with `as` the control or table around it, and the ways to name it. @param {{number: number, as: string}} request */
export function describe({ number, as }) {
  const hit = held[number];
  const control = controlOf(hit);
  const field = control?.matches("input,select,textarea,[contenteditable],[aria-checked]") ? control : null;
  const element = as === "table" ? closest(hit, (at) => at.matches(TABLES)) ?? hit.querySelector(TABLES) : (as === "control" ? control : field) ?? hit;
  if (!element?.isConnected) return null;
  const record = recordOf(element);
  const item = itemsAround(element).find((each) => each !== element);
  const list = item && listOf(item);
  const row = item && list ? { selector: `${list.selector} ${within(element, item, list.items).replace(":scope ", "")}`, keys: keysOf(element, item, list.items) } : null;
  const text = iris().isPassword(element) ? "" : valueOf(element, record.role, 200) ?? textOf(element, 200);
  return { ...record, text, checked: checkedOf(element, record.role) ?? null, field: element === field, stable: nameOf(element), row };
}

/** The list that the element is an example from. Each `level` is another guess. @param {{number: number, level: number}} request */
export function list({ number, level }) {
  const guesses = itemsAround(held[number]);
  if (!guesses.length) return null;
  const item = guesses[level % guesses.length];
  const { selector, items } = listOf(item);
  draw(items.slice(0, MOST_MARKS).map((element) => ({ element, label: "" })));
  return { selector, count: items.length, guesses: guesses.length, fields: fieldsOf(item, items) };
}

/** @type {HTMLCanvasElement | null} */
let canvas = null;

/** @param {{ref?: string, number?: number, label: string}[]} marks None takes them all away. */
export function mark(marks) {
  draw(marks.flatMap(({ ref, number, label }) => {
    const element = ref ? iris().entryOf(ref)?.element : held[number ?? -1];
    return element ? [{ element, label }] : [];
  }));
}

/** On a canvas in the top layer, which has no text and takes no input. @param {{element: Element, label: string}[]} marks */
function draw(marks) {
  canvas?.remove();
  canvas = null;
  if (!marks.length) return;
  const own = (canvas = document.createElement("canvas"));
  Object.assign(own, { popover: "manual", inert: true, ariaHidden: "true" });
  own.style.cssText = ["all: initial", "position: fixed", "inset: 0", "width: 100vw", "height: 100vh", "pointer-events: none", ""].join(" !important;");
  document.documentElement.append(own);
  own.showPopover();
  if (marks[0].label) marks[0].element.scrollIntoView({ block: "nearest", inline: "nearest" });
  const pen = /** @type {CanvasRenderingContext2D} */ (own.getContext("2d"));
  const paint = () => {
    if (canvas !== own) return;
    const [width, height] = [Math.round(innerWidth * devicePixelRatio), Math.round(innerHeight * devicePixelRatio)];
    if (own.width !== width || own.height !== height) Object.assign(own, { width, height });
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: "bold 12px sans-serif", textAlign: "center", textBaseline: "middle" });
    for (const { element, label } of marks) if (element.isConnected) outline(pen, element.getBoundingClientRect(), label);
    setTimeout(paint, 80);
  };
  paint();
}

/** @type {(pen: CanvasRenderingContext2D, box: DOMRect, label: string) => void} */
function outline(pen, { x, y, width, height }, label) {
  pen.beginPath();
  const gap = label || height < 28 ? 3 : -2; // The items of a list may touch.
  pen.roundRect(x - gap, y - gap, width + 2 * gap, height + 2 * gap, 5);
  for (const [strokeStyle, lineWidth] of [["#fff", 5], [COLOUR, 2.5]]) Object.assign(pen, { strokeStyle, lineWidth }).stroke();
  if (!label) return;
  const [left, top] = [Math.max(x - 5, 11), y < 0 ? y : Math.max(y - 5, 11)];
  pen.beginPath();
  pen.arc(left, top, 10, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: COLOUR }).fill();
  Object.assign(pen, { fillStyle: "#fff" }).fillText(label, left, top + 1);
}
