// What a person takes for one widget: the box around its field, what that box shows, and its label.
// Everything here goes by ARIA and by what is drawn, never by a class name.
import { childrenOf, isWithin, parentOf, squeeze, styleOf } from "../dom/dom.js";
import { referencedBy } from "../dom/roles.js";
import { UNDRAWN, isInline, textOf } from "../dom/text.js";

export const LISTS = "[role=listbox],[role=menu],[role=tree]";
export const LIVE = "[aria-live]:not([aria-live=off]),[role=status],[role=log],[role=alert],[role=tooltip]";
export const TEXT_INPUT = "input:is(:not([type]),[type=text],[type=search],[type=tel],[type=email],[type=url],[type=number])";
const FIELDS = "input:not([type=hidden]),select,textarea,[contenteditable=true],[role=combobox],[role=slider]";
const OUTSIDE_A_FIELD = "form,main,section,dialog,tr,[role=form],[role=main],[role=region],[role=dialog],[role=row]";
const TALLEST_SHELL = 220;
const LABEL_LIMIT = 80;

/** @param {Element} element */
export function isDrawn(element) {
  if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
  const { width, height } = element.getBoundingClientRect();
  return width > 1 && height > 1;
}

/** @param {Element} element */
export function floats(element) {
  return /absolute|fixed/.test(styleOf(element).position);
}

/**
 * The elements drawn inside one, through shadow roots and slots.
 * @param {Element} element
 * @param {Element[]} [found]
 */
export function descendants(element, found = []) {
  for (const child of childrenOf(element)) {
    if (!(child instanceof Element) || UNDRAWN.has(child.localName)) continue;
    found.push(child);
    if (child.localName !== "svg") descendants(child, found);
  }
  return found;
}

/** An element and those around it, innermost first, short of the body. @type {(element: Element | null, most: number) => Element[]} */
export const lineage = (element, most) => {
  const chain = [];
  for (let at = element; at && at !== document.body && at !== document.documentElement && chain.length < most; at = parentOf(at)) chain.push(at);
  return chain;
};

/** Whether the markup says that a list, a menu or a calendar opens from it. @param {Element} element */
export function hasPopup(element) {
  if (element.localName === "select" || element.hasAttribute("list")) return false;
  if (element.role === "listbox" && element.hasAttribute("aria-expanded") && element.hasAttribute("tabindex")) return true;
  return element.role === "combobox" || (element.ariaHasPopup ?? "false") !== "false" || /list|both/.test(element.ariaAutoComplete ?? "");
}

/** Whether it has an edge or a fill of its own. @param {Element} element */
export function isBoxed(element) {
  const style = styleOf(element);
  const shows = (/** @type {string} */ colour) => !/^rgba\(.*, 0\)$|\/ 0\)$/.test(colour);
  return (parseFloat(style.borderBottomWidth) > 0 && shows(style.borderBottomColor)) || style.boxShadow !== "none" || shows(style.backgroundColor);
}

/**
 * The box that is drawn around a field. Its input is often a bare sliver in there, beside the chosen values.
 * @param {Element} field
 */
export function shellOf(field) {
  const own = field.getBoundingClientRect();
  if (isDrawn(field) && (field.localName !== "input" || (parseFloat(styleOf(field).borderBottomWidth) > 0 && own.width > 30))) return field;
  let shell = field;
  for (const at of lineage(parentOf(field), 6)) {
    const box = at.getBoundingClientRect();
    const rivals = [...at.querySelectorAll(FIELDS)].filter((other) => isDrawn(other) && !other.contains(field) && !inLayer(other, at));
    // The two ends of a range share a box.
    if (box.height > TALLEST_SHELL || at.localName === "form" || rivals.length > 1) break;
    const framed = [...at.children].some((child) => !child.contains(field) && floats(child) && isBoxed(child) &&
      Math.abs(child.getBoundingClientRect().width - box.width) < 4 && Math.abs(child.getBoundingClientRect().bottom - box.bottom) < 4);
    if (box.height > 8 && (framed || isBoxed(at))) return at;
    if (rivals.length) break;
    if (box.height <= Math.max(own.height, 24) + 24) shell = at;
  }
  return shell;
}

/** Whether it is in a list or a panel that hangs from the outer element. @type {(element: Element, outer: Element) => boolean} */
export const inLayer = (element, outer) => {
  const frame = outer.getBoundingClientRect();
  for (let at = /** @type {Element | null} */ (element); at && at !== outer; at = parentOf(at)) {
    if (!floats(at)) continue;
    const box = at.getBoundingClientRect();
    if (box.height > 8 && (box.top >= frame.bottom - 8 || box.bottom <= frame.top + 8)) return true;
  }
  return false;
};

/** @param {Element} element */
function isHiddenField(element) {
  if (!element.matches(`select,${TEXT_INPUT}`) || element.role === "combobox") return false;
  if (!element.checkVisibility()) return true;
  const { clip, clipPath } = styleOf(element);
  return element.getAttribute("tabindex") === "-1" &&
    (element.closest("[aria-hidden=true]") !== null || !isDrawn(element) || clip !== "auto" || clipPath !== "none");
}

/**
 * The hidden native field that carries a widget's value for its form.
 * @param {Element} field
 */
export function twinOf(field) {
  for (const at of lineage(field, 4)) {
    const near = [...at.querySelectorAll("select"), at.previousElementSibling, at.nextElementSibling];
    const twin = near.find((other) => other && other !== field && isHiddenField(other));
    if (twin) return twin;
    if ([...(parentOf(at)?.querySelectorAll(FIELDS) ?? [])].some((other) => !at.contains(other) && !other.contains(at) && isDrawn(other) && !isHiddenField(other))) break;
  }
  return null;
}

/**
 * The labels that a twin has selected. Null if it is no select, or has only values, which a person never sees.
 * @param {Element | null} twin
 */
export function chosenIn(twin) {
  if (!(twin instanceof HTMLSelectElement) || [...twin.options].some((option) => option.value && !option.label.trim())) return null;
  return [...twin.selectedOptions].filter((option) => option.value).map((option) => squeeze(option.label));
}

/** @param {Element} element */
export function isTwin(element) {
  if (element.getAttribute("tabindex") !== "-1" || !isHiddenField(element)) return false;
  const widget = "[role=combobox],[aria-haspopup],[role=spinbutton]";
  if (element.parentElement !== document.body && element.parentElement?.querySelector(`:scope > * :is(${widget})`) && element.parentElement.childElementCount < 8) return true;
  return lineage(element, 4).some((at) => [at.previousElementSibling, at.nextElementSibling].some((other) => other?.matches(widget) || other?.querySelector(widget)));
}

/**
 * The day, month, hour and so on of a field that is typed in parts.
 * @param {Element} group
 */
export function segmentsIn(group) {
  if (group.role !== "group") return [];
  const segments = [...group.querySelectorAll("[role=spinbutton][aria-valuemax]:not([type=number])")];
  const top = segments[0]?.getBoundingClientRect().top;
  const joined = segments.length > 1 && segments.every((segment) => Math.abs(segment.getBoundingClientRect().top - top) < 8) &&
    segments.some((segment) => /^(2[89]|3[01]|59)$/.test(segment.ariaValueMax ?? ""));
  // Of nested groups, the one that has the label is the field.
  const inner = segments[0]?.closest("[role=group]:is([aria-label],[aria-labelledby])");
  return joined && (inner === group || (inner && group.contains(inner) ? !inner.contains(segments[segments.length - 1]) : segments[0].closest("[role=group]") === group))
    ? segments : [];
}

/**
 * The runs of text that a shell shows as its value: not its label, its list, or what it says to screen readers.
 * @param {Element} field
 * @param {Element} shell
 * @returns {{text: string, element: Element}[]}
 */
export function runsIn(field, shell) {
  const aside = new Set([...referencedBy(field, "aria-describedby"),
    ...referencedBy(field, "aria-labelledby").filter((label) => !isWithin(label, field))]);
  /** @type {{text: string, element: Element}[]} */
  const runs = [];
  /** @type {(element: Element, block: Element) => void} */
  const visit = (element, block) => {
    for (const node of childrenOf(element)) {
      if (node instanceof Text) {
        const last = runs.at(-1);
        if (last?.element === block) last.text += node.data;
        else if (node.data.trim()) runs.push({ text: node.data, element: block });
      }
      if (!(node instanceof Element) || UNDRAWN.has(node.localName) || aside.has(node)) continue;
      if (node.matches(`label,legend,select,svg,[role=option][aria-selected=false],${LIVE}`) || (floats(node) && inLayer(node, shell))) continue;
      const { display, visibility, opacity } = styleOf(node);
      if (display === "none" || visibility !== "visible" || opacity === "0" || (floats(node) && !isDrawn(node))) continue;
      if (node.matches(LISTS) && referencedBy(field, "aria-controls").includes(node)) continue;
      visit(node, isInline(display) && !isBoxed(node) && !node.matches("a,button,[role=button]") ? block : node);
    }
  };
  visit(shell, shell);
  return runs.map(({ text, element }) => ({ text: squeeze(text.replace(/[\u200b\u200e\u200f\u2066-\u2069\ufeff]/g, "")), element }))
    .filter(({ text }) => /[\p{L}\p{N}]/u.test(text));
}

/**
 * Values that are drawn as chips, each with what removes it, if anything does.
 * @param {Element} field
 * @param {Element} shell
 */
export function chipsIn(field, shell) {
  /** @type {Map<Element, {text: string, remover: Element | null}>} */
  const chips = new Map();
  for (const { text, element } of runsIn(field, shell)) {
    const chain = lineage(element, 4).filter((at) => at !== shell && isWithin(at, shell) && !isWithin(field, at));
    const chip = chain.findLast((at) => isBoxed(at) && at.getBoundingClientRect().width < shell.getBoundingClientRect().width * 0.9);
    if (!chip || chips.has(chip) || /^\+\s*\d+/.test(text) || chain.some((at) => at !== chip && at.localName === "button")) continue;
    const small = descendants(chip).filter((part) => isDrawn(part) && !part.contains(element) && part.getBoundingClientRect().width < 40);
    const remover = small.find((part) => part.matches("button,a,[role=button]")) ??
      small.findLast((part) => styleOf(part).cursor === "pointer" && styleOf(part).pointerEvents !== "none") ?? null;
    // Without a way to remove it, a box that touches the shell's edge is an add-on such as a unit.
    if (remover || chip.getBoundingClientRect().height < shell.getBoundingClientRect().height - 3) chips.set(chip, { text, remover });
  }
  return [...chips.values()];
}

/**
 * What a widget with a pop-up holds, one value a line.
 * @param {Element} field
 */
export function shownValue(field) {
  const twin = twinOf(field);
  const chosen = twin instanceof HTMLSelectElement && twin.length > 1 ? chosenIn(twin) : null;
  return (chosen ?? runsIn(field, shellOf(field)).map(({ text }) => text)).join("\n");
}

/** A hidden input that takes a widget's focus may be named after the control beside it, which shows the value. @type {(label: Element, field: Element) => boolean} */
const showsValue = (label, field) => field.localName === "input" && Boolean(field.parentElement?.contains(label.closest("a,button")));

/** The text of the labels that point at an element from outside it. @param {Element} element */
function labelPointingAt(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  const byId = element.id ? [...root.querySelectorAll(`label[for="${CSS.escape(element.id)}"]`)] : [];
  const referenced = referencedBy(element, "aria-labelledby").filter((label) => !isWithin(label, element) && !showsValue(label, element));
  return (referenced.length ? referenced : byId).map((label) => textOf(label, LABEL_LIMIT)).join(" ").trim();
}

/**
 * The label that is tied to a widget or to its twin, without the value that its accessible name may take in.
 * @param {Element} field
 */
export function tiedLabel(field) {
  const twin = twinOf(field);
  return labelPointingAt(field) || (twin && (labelPointingAt(twin) || twin.ariaLabel)) || "";
}

/**
 * The label of the wrappers in which the field is alone, or one that stands before them and is tied to nothing drawn.
 * @param {Element} field
 */
export function labelAround(field) {
  const holdsRival = (/** @type {Element} */ part) => [part, ...part.querySelectorAll(FIELDS)].some((other) =>
    other.matches(FIELDS) && !other.contains(field) && !field.contains(other) && isDrawn(other) && !isHiddenField(other) &&
    !other.closest("[role=toolbar]") && !inLayer(other, part));
  for (const at of lineage(field, 9)) {
    if (at !== field && (at.matches(OUTSIDE_A_FIELD) || holdsRival(at))) break;
    const own = at === field ? "" : labelPointingAt(at) || squeeze(at.ariaLabel ?? "");
    if (own) return own;
    let steps = 4;
    for (let before = at.previousElementSibling; before && steps--; before = before.previousElementSibling) {
      if (holdsRival(before)) return "";
      const label = before.matches("label,legend") ? before : before.querySelector("label");
      const taken = label instanceof HTMLLabelElement && label.control && label.control !== field && isDrawn(label.control) && !isHiddenField(label.control);
      if (taken) return "";
      if (label && textOf(label, LABEL_LIMIT)) return textOf(label, LABEL_LIMIT);
    }
  }
  return "";
}
