// Selectors for what a person has picked to read. They never use its text, which is other each time.
import { textOf } from "../dom/text.js";

const TEST_IDS = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa", "itemprop"];
const MOST_FIELDS = 12;

/** Without a count or a hash in it. @param {string} word */
const isChosen = (word) => /^[a-z][a-z_-]*$/i.test(word) && !/^(css|sc)-/.test(word);
/** @param {Element} element */
const isShown = (element) => element.checkVisibility({ visibilityProperty: true });
/** @type {(element: Element, selector: string) => Element[]} */
const matching = (element, selector) => [.../** @type {Document} */ (element.getRootNode()).querySelectorAll(selector)].filter(isShown);

/** Its tag, and the marks that it shares with most of `kin`. @type {(element: Element, kin?: Element[]) => string} */
function signature(element, kin = [element]) {
  const marked = TEST_IDS.find((name) => isChosen(element.getAttribute(name) ?? "") && kin.every((each) => each.getAttribute(name) === element.getAttribute(name)));
  if (marked) return `[${marked}="${element.getAttribute(marked)}"]`;
  const shared = [...element.classList].filter((name) => isChosen(name) && kin.every((each) => each.classList.contains(name)));
  return CSS.escape(element.localName) + shared.slice(0, 2).map((name) => `.${name}`).join("");
}

/** The siblings that are made as it is, itself among them. @param {Element} element */
function kinOf(element) {
  const parts = (/** @type {Element} */ each) => [...each.children].map((child) => child.localName);
  const alike = (/** @type {Element} */ other) => [...other.classList].some((name) => element.classList.contains(name)) ||
    element.matches("li,tr") || (!other.classList.length && !element.classList.length && parts(other)[0] === parts(element)[0]);
  return [...element.parentElement?.children ?? []].filter((other) => other.localName === element.localName && isShown(other) && alike(other));
}

/** The shortest selector that means all that its whole line of ancestors does. @type {(element: Element, own: string) => string} */
function familyOf(element, own) {
  const line = [own];
  for (let at = element.parentElement; at && at !== document.documentElement && !line[0].startsWith("#"); at = at.parentElement)
    line.unshift(isChosen(at.id) ? `#${at.id}` : signature(at, kinOf(at)));
  const count = matching(element, line.join(" > ")).length;
  const tails = line.map((_, at) => line.slice(-at - 1).join(" > "));
  return tails.find((tail) => /^[^ ]*[#.[]/.test(tail) && matching(element, tail).length === count) ?? line.join(" > ");
}

/** A selector for this element alone that counts no position, if there is one. @param {Element} element */
export function nameOf(element) {
  const selector = isChosen(element.id) ? `#${element.id}` : familyOf(element, signature(element));
  return matching(element, selector).length === 1 ? selector : null;
}

/** The elements that hold an item's values. @param {Element} item @returns {Element[]} */
function leavesOf(item) {
  const own = [...item.childNodes].some((node) => node instanceof Text && node.data.trim());
  const inner = [...item.children].filter(isShown);
  if (item.matches("script,style,svg,button")) return [];
  if (own || item.matches("img,select,textarea,input:not([type=hidden])")) return [item];
  return inner.flatMap(leavesOf);
}

/** The repeated things around an element, the likeliest first. @param {Element} element */
export function itemsAround(element) {
  const found = [];
  for (let at = /** @type {Element | null} */ (element); at && at !== document.body; at = at.parentElement)
    if (!at.matches("td,th") && kinOf(at).length > 1) found.push(at);
  const first = Math.max(found.findIndex((item) => leavesOf(item).length > 1), 0);
  return [...found.slice(first), ...found.slice(0, first)];
}

/** @param {Element} item */
export function listOf(item) {
  const selector = familyOf(item, signature(item, kinOf(item)));
  return { selector, items: matching(item, selector) };
}

/** A selector for a part of an item that fits at most one part of each. @type {(part: Element, item: Element, items: Element[]) => string} */
export function within(part, item, items) {
  const places = [];
  for (let at = part; at !== item && at.parentElement; at = at.parentElement)
    places.unshift(`${CSS.escape(at.localName)}:nth-of-type(${[...at.parentElement.children].filter((other) => other.localName === at.localName).indexOf(at) + 1})`);
  const marks = [...part.classList].filter(isChosen).map((name) => `.${name}`);
  const own = [signature(part), ...marks, CSS.escape(part.localName)];
  const outer = part.parentElement && part.parentElement !== item ? [`${signature(part.parentElement)} > ${CSS.escape(part.localName)}`] : [];
  const fitting = [...own, ...outer].filter((selector) => item.querySelector(selector) === part && items.every((each) => each.querySelectorAll(selector).length < 2));
  // A mark of this item's state, such as "sold out", would miss the same part of the others.
  const reach = (/** @type {string} */ selector) => items.filter((each) => each.querySelector(selector)).length;
  return fitting.sort((a, b) => reach(b) - reach(a))[0] ?? `:scope > ${places.join(" > ")}`;
}

/** @type {(part: Element, item: Element) => string} */
function labelOf(part, item) {
  const cell = part.closest("td,th");
  const heading = cell instanceof HTMLTableCellElement && item.contains(cell) && cell.closest("table")?.tHead?.rows[0]?.cells[cell.cellIndex];
  if (part.matches("[type=checkbox],[type=radio]") && !(heading && textOf(heading))) return "ticked";
  if (heading) return textOf(heading, 40);
  if (part.closest("h1,h2,h3,h4,h5,h6") && item.contains(part.closest("h1,h2,h3,h4,h5,h6"))) return "title";
  if (part.matches("img")) return "image";
  const mark = TEST_IDS.map((name) => part.getAttribute(name)).find(Boolean) ?? [...part.classList].find(isChosen);
  return mark?.split("__").at(-1) ?? "text";
}

/** @type {(item: Element, items: Element[]) => {label: string, selector: string | null, what: string | null, sample: string}[]} */
export function fieldsOf(item, items) {
  /** @type {(part: Element, label: string, what: string | null) => ReturnType<typeof fieldsOf>[0]} */
  const field = (part, label, what) => ({ label, what, selector: part === item ? null : within(part, item, items),
    sample: (what?.startsWith("@") ? part.getAttribute(what.slice(1)) ?? "" : textOf(part, 120)).slice(0, 120) });
  const link = item.matches("a[href]") ? item : item.querySelector("a[href]");
  const whatOf = (/** @type {Element} */ part) => (part.matches("img") ? "@src" : part.matches("input,select,textarea") ? "value" : null);
  const fields = leavesOf(item).slice(0, MOST_FIELDS).map((part) => field(part, labelOf(part, item), whatOf(part)));
  return link ? [...fields, field(link, "url", "@href")] : fields;
}

/** The texts that tell an item from the others, without those of `part`. @type {(part: Element, item: Element, items: Element[]) => string[]} */
export function keysOf(part, item, items) {
  const others = new Set(items.filter((each) => each !== item).flatMap(leavesOf).map((leaf) => textOf(leaf, 80)));
  const own = leavesOf(item).filter((leaf) => !part.contains(leaf) && !leaf.contains(part)).map((leaf) => textOf(leaf, 80));
  return own.filter((text) => text && !others.has(text));
}
