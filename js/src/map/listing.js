// Which elements a map lists and under what role, and what those inside them inherit.
import { CONTROL_ROLES, CONTROL_SELECTOR, listening } from "../dom/controls.js";
import { squeeze } from "../dom/dom.js";
import { boxesOf } from "../dom/geometry.js";
import { labelsOf } from "../dom/names.js";
import { isEditor, textOf } from "../dom/text.js";
import { LISTS, descendants } from "../widgets/shell.js";

/** @typedef {import("./walk.js").Around} Around */
/** @typedef {import("./walk.js").Item} Item */

export const DIALOGS = new Set(["dialog", "alertdialog"]);
export const ROWS = new Set(["row", "listitem", "article"]);
export const LANDMARKS = new Set(["navigation", "banner", "contentinfo", "complementary", "main", "search"]);
// Listed when they have a name, since steps scroll them, read them and point into them.
const NAMED = new Set([...DIALOGS, ...LANDMARKS, ..."region form group radiogroup toolbar menu menubar tablist tabpanel list table grid treegrid tree figure log progressbar meter img application".split(" ")]);
const CONTAINERS = new Set(["listbox", "treeitem", "combobox", "menu"]);
const MESSAGE_CLASS = /(?:^|[\s_-])(?:alert|toast|flash|snackbar|notification|messagelist|errornote|errorlist|invalid-feedback|(?:error|success|warning)[_-]?(?:message|msg))(?:$|\s)/i;

/**
 * Whether a control is only another layer of one that is listed anyway.
 * @param {Item} item
 * @param {Item | null} outer
 */
export function isRepeat({ element, role, name }, outer) {
  if (role === "combobox" && element.localName !== "input") return element.querySelector("input[role=combobox]")?.checkVisibility({ visibilityProperty: true }) ?? false;
  if (outer?.role === "combobox" && role === "textbox" && element.ariaReadOnly === "true") return true;
  if (outer && name === outer.name && (role === outer.role || role === "clickable") && fills(element, outer.element)) return true;
  if (role !== "clickable" || element.querySelectorAll("*").length > 8) return false;
  const inner = descendants(element).filter((each) => each.matches(CONTROL_SELECTOR));
  return inner.length > 0 && fills(inner[0], element);
}

/** @type {(inner: Element, outer: Element) => boolean} */
function fills(inner, outer) {
  const [small, large] = [inner.getBoundingClientRect(), outer.getBoundingClientRect()];
  return small.width * small.height > large.width * large.height * 0.6;
}

/**
 * An undrawn control that a person works through something else: its label, or the image of its map.
 * @param {Element} element
 * @param {Set<Element>} asked
 */
export function hasStandIn(element, asked) {
  if (element instanceof HTMLAreaElement) return boxesOf(element).length > 0;
  if (!(element instanceof HTMLInputElement) || !/^(checkbox|radio|file)$/.test(element.type)) return false;
  if (element.type === "file" && asked.has(element)) return true;
  return labelsOf(element).some((label) => label.checkVisibility({ visibilityProperty: true }));
}

/**
 * The role the map lists an element under; "" to leave it out.
 * @param {Element} element
 * @param {string} ariaRole
 * @param {Around} around
 * @param {boolean} pointer
 * @param {boolean} marked Whether it has any attribute.
 */
export function roleInMap(element, ariaRole, around, pointer, marked) {
  if (CONTROL_ROLES.has(ariaRole)) return ariaRole;
  if (ariaRole === "heading") return ariaRole;
  if (!marked && !NAMED.has(ariaRole) && !DIALOGS.has(ariaRole) && ariaRole !== "status" && !listening.pointer.has(element) && pointer === around.pointer) return "";
  if (DIALOGS.has(ariaRole)) return ariaRole;
  if (around.inControl) return "";
  if (!around.inMessage && !around.muted) {
    if (ariaRole === "alert" || ariaRole === "status") return ariaRole;
    const classes = element.getAttribute("class") ?? "";
    const live = element.ariaLive;
    if (((live && live !== "off") || MESSAGE_CLASS.test(classes)) && textOf(element, 400).length < 400)
      return live === "assertive" || /error|danger|invalid|negative/i.test(classes) ? "alert" : "status";
  }
  if (isClickable(element, around, pointer)) return "clickable";
  return NAMED.has(ariaRole) ? ariaRole : "";
}

/**
 * @param {Element} element
 * @param {Around} around
 * @param {boolean} pointer
 */
function isClickable(element, around, pointer) {
  const listens = listening.pointer.has(element) || element.hasAttribute("onclick");
  const invites = (pointer && !around.pointer) || element.getAttribute("draggable") === "true";
  const tabs = element.getAttribute("tabindex") === "0" && !element.role;
  if (!(listens || invites || tabs) || element.matches("html,body,form,main,iframe")) return false;
  if (element instanceof HTMLLabelElement && element.control) return false;
  if (element.role && NAMED.has(element.role)) return false;
  const inner = controlsIn(element);
  if (inner.length) {
    // A wrapper with no words of its own is just the controls inside it.
    const wraps = () => inner.length < 5 && squeeze(inner.map((each) => textOf(each, 40)).join(" ")) === textOf(element, 200);
    return (invites || (listens && element.matches("tr,li"))) && !wraps();
  }
  // A listener on something this large serves its children. A row is one thing, however many cells it has.
  const few = element.childElementCount <= 6 || element.localName === "tr";
  return invites || (few && (element.textContent ?? "").length <= 400);
}

/** @param {Element} element */
function controlsIn(element) {
  return element.firstElementChild ? Array.prototype.slice.call(element.querySelectorAll(CONTROL_SELECTOR), 0, 50).filter((inner) => inner.checkVisibility()) : [];
}

/**
 * What the children of an element inherit.
 * @param {Element} element
 * @param {string} ariaRole
 * @param {Item | null} item
 * @param {Around} around
 * @returns {Around}
 */
export function inside(element, ariaRole, item, around) {
  const below = { ...around };
  if (ROWS.has(ariaRole) && !(ariaRole === "listitem" && around.row?.matches("tr,[role=row]"))) {
    // An item that holds a single control, as in a row's list of actions, is not what the control acts on.
    const bare = around.row && element.childElementCount === 1 && !around.row.matches("li") &&
      element.textContent?.trim() === element.firstElementChild?.textContent?.trim();
    if (!bare) below.row = element;
    below.inTable ||= ariaRole === "row";
  }
  if (DIALOGS.has(ariaRole)) [below.dialog, below.row] = [element, null];
  if (item?.control) {
    const whole = item.role === "clickable" ? item.name.length < 160 && !controlsIn(element).length
      : !CONTAINERS.has(item.role) || element.localName === "select" || isEditor(element) ||
        (item.role === "combobox" && !element.querySelector(LISTS)) ||
        (item.role === "treeitem" && !element.querySelector("[role=treeitem]"));
    below.within = item;
    below.muted ||= whole;
    below.inControl ||= whole && item.role !== "clickable";
  }
  if (item?.role === "alert" || item?.role === "status") below.inMessage = true;
  const name = item && (NAMED.has(item.role) || item.role === "listbox") ? item.name : "";
  if (name) below.section = { element, name, level: 0, outer: around.section };
  else if (LANDMARKS.has(ariaRole)) below.section = { element, name: ariaRole, level: -1, outer: around.section };
  return below;
}
