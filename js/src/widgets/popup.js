// What has opened from a widget, and the items that it offers.
import { checkedOf, closest, isDisabled } from "../dom/controls.js";
import { childrenOf, isWithin, parentOf, squeeze, styleOf } from "../dom/dom.js";
import { nameOf } from "../dom/names.js";
import { changeCount } from "../map/fingerprint.js";
import { referencedBy, roleOf } from "../dom/roles.js";
import { isInline, segmentsOf, textOf } from "../dom/text.js";
import { LISTS, LIVE, descendants, floats, inLayer, isDrawn, lineage } from "./shell.js";

const ITEMS = "[role=option],[role^=menuitem],[role=treeitem],[role=radio],input[type=radio]";
const NEAR_PX = 60;

/**
 * @typedef {object} Item
 * @property {Element} element
 * @property {Element} caption Where its own text is.
 * @property {string} role
 * @property {string[]} names Its whole text first, then what else it goes by.
 */

/** What could be a layer, and the count of changes at which that was so. */
let possible = { at: NaN, elements: /** @type {Element[]} */ ([]) };

/** The lists and floating elements that show now, so that those which open later can be told from them. */
export function layersNow() {
  if (possible.at !== changeCount()) {
    const all = descendants(document.body);
    // A shadow root that is newer than the last map is not watched.
    const at = all.some((element) => element.shadowRoot) ? NaN : changeCount();
    possible = { at, elements: all.filter((element) => element.firstChild && (element.matches(LISTS) || /absolute|fixed/.test(getComputedStyle(element).position))) };
  }
  return new Set(possible.elements.filter(isDrawn));
}

/** @type {(one: Element, other: Element) => boolean} */
const isNear = (one, other) => {
  const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
  return Math.max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom) < NEAR_PX;
};

/**
 * The lists and panels of a widget: those that it says it controls, and those that have appeared beside it.
 * @param {Element} field
 * @param {Element} shell
 * @param {Set<Element>} before
 */
export function popupsOf(field, shell, before) {
  const owners = [...lineage(field, 3), ...shell.querySelectorAll("[aria-controls],[aria-owns]")]
    .filter((owner) => isWithin(owner, shell) || owner.role === "combobox");
  const controlled = owners.flatMap((owner) => [...referencedBy(owner, "aria-controls"), ...referencedBy(owner, "aria-owns")])
    .filter((list) => !isWithin(shell, list) && (!isWithin(list, shell) || list.matches(LISTS) || inLayer(list, shell)));
  // The list that is named may be a stand-in for screen readers, beside the one that is drawn.
  const found = controlled.filter((list) => list.checkVisibility({ visibilityProperty: true, opacityProperty: true }) || styleOf(list).display === "contents")
    .map((list) => lineage(list, 6).find((at) => floats(at) && isDrawn(at) && !isWithin(shell, at) && !before.has(at)) ??
      (isDrawn(list) ? list : lineage(list, 4).find((at) => floats(at) && !isWithin(shell, at)) ?? list))
    .filter((list) => isDrawn(list) || descendants(list).some(isDrawn));
  const open = owners.some((owner) => owner.ariaExpanded === "true") || field.matches(":focus");
  const layers = [...layersNow()].filter((layer) => !isWithin(shell, layer) && (!layer.matches(LIVE) || layer.querySelector(`${LISTS},table`)) && /\S/.test(layer.textContent ?? "") &&
    (!isWithin(layer, shell) || inLayer(layer, shell)) && layer.getBoundingClientRect().height > 16 &&
    (!before.has(layer) || (open && !found.length && Number(styleOf(layer).zIndex) > 0 && touches(layer, shell))));
  for (const layer of layers) {
    const modal = layer.matches("dialog,[role=dialog]") || layer.querySelector("dialog,[role=dialog]");
    if (found.some((other) => isWithin(layer, other) || isWithin(other, layer))) continue;
    if (modal || layer.matches(LISTS) || [shell, ...found].some((other) => isNear(layer, other))) found.push(layer);
  }
  return [...new Set(found)].filter((popup, _, all) => !all.some((other) => other !== popup && isWithin(popup, other)));
}

/** Whether a layer hangs right from the shell's upper or lower edge, and is taller than a message. @type {(layer: Element, shell: Element) => boolean} */
const touches = (layer, shell) => {
  const [a, b] = [layer.getBoundingClientRect(), shell.getBoundingClientRect()];
  return a.height > 60 && a.left < b.right && a.right > b.left && Math.min(Math.abs(a.top - b.bottom), Math.abs(b.top - a.bottom)) < 16;
};

/** The innermost blocks that have text. @param {Element} root */
export function textBlocks(root) {
  const holders = [root, ...descendants(root)].filter((element) => childrenOf(element).some((node) => node instanceof Text && node.data.trim()));
  return [...new Set(holders.map((holder) => closest(holder, (at) => at === root || !isInline(styleOf(at).display)) ?? holder))]
    .filter((block) => isDrawn(block) && !block.closest("select") && !closest(block, (at) => at.matches(LIVE) && isWithin(at, root)));
}

/**
 * @param {Element} element
 * @returns {Item}
 */
function itemOf(element) {
  const role = element.matches(ITEMS) ? element.role ?? roleOf(element) : "";
  const nested = role === "treeitem" && element.querySelector("[role=treeitem]");
  const caption = (role === "treeitem" && textBlocks(element)[0]) || element;
  const own = nested ? caption : element;
  const names = [textOf(own), segmentsOf([own]).parts[0], element.ariaLabel, element.getAttribute("title")];
  if (role && !names[0]) names.unshift(nameOf(element, role));
  return { element, caption, role: role || "option", names: [...new Set(names.map((name) => squeeze(name ?? "")).filter(Boolean))] };
}

/**
 * The items with a role; where a list gives them none, its blocks of text.
 * @param {Element[]} popups
 */
export function itemsIn(popups) {
  const marked = popups.flatMap((popup) => descendants(popup))
    .filter((element) => element.matches(ITEMS) && (isDrawn(element) || (element.localName === "input" && !element.parentElement?.closest(ITEMS))));
  const outer = marked.filter((element) => (element.localName !== "input" && element.role !== "option") || !element.parentElement?.closest(ITEMS));
  return (outer.length ? outer : popups.flatMap(textBlocks)).map(itemOf).filter((item) => item.names.length);
}

/** Undefined where the item does not say. @param {Item} item */
export function isChosen({ element, role }) {
  const box = /** @type {HTMLInputElement | null} */ (element.querySelector("input[type=checkbox]"));
  if (element.ariaChecked || element.localName === "input") return element.ariaChecked === "true" || checkedOf(element, role);
  if (box && role !== "treeitem") return box.checked;
  // Some lists use `aria-selected` for the item that the keys are on.
  const root = /** @type {Document} */ (element.getRootNode());
  const active = element.id && root.querySelector(`[aria-activedescendant="${CSS.escape(element.id)}"]`);
  if (active && element.ariaSelected === "true" && element.closest(LISTS)?.querySelectorAll("[aria-selected=true]").length === 1 && active.localName === "input") return undefined;
  return element.ariaSelected ? element.ariaSelected === "true" : undefined;
}

/** @param {Item} item */
export function isOff({ element }) {
  return isDisabled(element) || styleOf(element).cursor === "not-allowed";
}

/** What opens a closed branch of a tree: the icon before its caption, or else the branch itself. @param {Item} item */
export function expanderOf({ element, caption }) {
  const edge = caption.getBoundingClientRect();
  const icons = descendants(element).filter((part) => {
    const box = part.getBoundingClientRect();
    return isDrawn(part) && box.right <= edge.left + 2 && box.top < edge.bottom && box.width < 44 && styleOf(part).pointerEvents !== "none" &&
      !part.closest("label,[role=checkbox]");
  });
  return icons.find((icon) => icon.matches("button,[role=button]") || icon.querySelector("svg")) ?? icons.find((icon) => styleOf(icon).cursor === "pointer") ?? caption;
}

/** What scrolls the items: of the boxes around the last one, the nearest that holds more than it shows. @param {Element} element */
export function scrollerOf(element) {
  return lineage(parentOf(element), 8).find((at) => at.scrollHeight > at.clientHeight + 4 && at.clientHeight > 20 && styleOf(at).overflowY !== "visible") ?? null;
}
