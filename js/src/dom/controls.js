// What counts as a control, and the state it is in.
import { parentOf, squeeze } from "./dom.js";
import { roleOf } from "./roles.js";
import { isEditor, textOf } from "./text.js";
import { editorText, fedBy } from "../widgets/editor.js";
import { hasPopup, isDrawn, segmentsIn, shownValue } from "../widgets/shell.js";

export const MASK = "••••";

export const FIELD_ROLES = new Set(
  "textbox searchbox combobox listbox spinbutton slider checkbox radio switch".split(" "),
);
export const CONTROL_ROLES = new Set([
  ...FIELD_ROLES,
  ..."button link option menuitem menuitemcheckbox menuitemradio tab treeitem".split(" "),
  ..."doc-backlink doc-biblioref doc-glossref doc-noteref".split(" "),
]);
const CHECKABLE = new Set(["checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"]);
const VALUELESS_INPUTS = new Set(["checkbox", "radio", "button", "submit", "reset", "image"]);
export const CONTROL_SELECTOR =
  "a[href],button,input:not([type=hidden]),select,textarea,summary,[contenteditable]," +
  [...CONTROL_ROLES].map((role) => `[role=${role}]`).join(",");

/**
 * Elements with listeners for the pointer, for keys and for edits. Only the browser's debugger can see them.
 * @type {{pointer: WeakSet<Node>, key: WeakSet<Node>, edit: WeakSet<Node>}}
 */
export const listening = { pointer: new WeakSet(), key: new WeakSet(), edit: new WeakSet() };

/** A "show password" toggle changes the type, not the secret. @type {WeakSet<Element>} */
const passwords = new WeakSet();

/** @param {Element} element */
export function rememberPassword(element) {
  passwords.add(element);
}

/** @param {Element} element */
export function isPassword(element) {
  if (!(element instanceof HTMLInputElement)) return false;
  // Sites put "new-password" on any field to stop autofill, so that one needs a second sign.
  const named = element.autocomplete.includes("new-password") && /pass|pwd|secret/i.test(`${element.name} ${element.id}`);
  if (element.type === "password" || named || /current-password|one-time-code|cc-csc/.test(element.autocomplete)) passwords.add(element);
  else if (element.value && getComputedStyle(element).getPropertyValue("-webkit-text-security") !== "none")
    return element.isConnected;
  return passwords.has(element);
}

/**
 * Some libraries give the role of a menu to what opens it.
 * @param {Element} element
 * @param {string} role Its role in the map.
 */
export function actsAsControl(element, role) {
  return role === "clickable" || CONTROL_ROLES.has(role) || (role === "menu" && element.hasAttribute("aria-haspopup")) ||
    (role === "group" && segmentsIn(element).length > 0);
}

/** @param {Element} element */
export function isControl(element) {
  return CONTROL_ROLES.has(roleOf(element)) || element.hasAttribute("onclick") || listening.pointer.has(element);
}

/** @param {Element} element */
export function takesText(element) {
  if (element instanceof HTMLInputElement)
    return /^(text|search|email|url|tel|password|number)$/.test(element.type);
  return element instanceof HTMLTextAreaElement || (element instanceof HTMLElement && element.isContentEditable);
}

/**
 * The nearest element at or above this one in the flat tree that passes the test.
 * @param {Element | null} element
 * @param {(element: Element) => boolean} test
 */
export function closest(element, test) {
  while (element && !test(element)) element = parentOf(element);
  return element;
}

/** @param {Element} element */
export function isDisabled(element) {
  return closest(element, (at) => at.ariaDisabled === "true" || at.matches("button:disabled")) !== null ||
    element.matches(":disabled");
}

/** @param {Element} element */
export function isReadonly(element) {
  return element.ariaReadOnly === "true" || ("readOnly" in element && element.readOnly === true);
}

/** @type {WeakMap<Element, Set<string>>} What each native box's `aria-checked` has been seen to say. */
const announced = new WeakMap();

/**
 * @param {Element} element
 * @param {string} role
 * @returns {boolean | undefined}
 */
export function checkedOf(element, role) {
  if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type)) {
    const says = element.ariaChecked;
    if (says !== "true" && says !== "false") return element.checked;
    const said = (announced.get(element) ?? new Set()).add(says);
    announced.set(element, said);
    // A script that draws the box may leave its hidden input behind. But markup may also have an `aria-checked` that
    // nothing updates, so it counts only once it has changed, or if it is on though the input did not start so.
    const kept = said.size > 1 || (says === "true" && !element.defaultChecked);
    return kept && !isDrawn(element) ? says === "true" : element.checked;
  }
  if (CHECKABLE.has(role)) return (element.ariaChecked ?? element.ariaPressed ?? element.ariaSelected) === "true";
  return element.ariaPressed ? element.ariaPressed === "true" : undefined;
}

/**
 * A field's value as it may be shown.
 * @param {Element} element
 * @param {string} role
 * @param {number} [limit]
 * @returns {string | undefined}
 */
export function valueOf(element, role, limit = 2000) {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => squeeze(option.label)).join("\n");
  if (element instanceof HTMLInputElement) {
    if (VALUELESS_INPUTS.has(element.type)) return undefined;
    if (element.files) return [...element.files].map((file) => file.name).join("\n");
    if (isPassword(element)) return element.value && MASK;
    if (!element.value && hasPopup(element)) return shownValue(element).slice(0, limit).toWellFormed();
  } else if (role === "textbox") {
    const surface = fedBy(element);
    if (surface) return editorText({ field: element, surface }).text.slice(0, limit).toWellFormed();
  } else if ((role === "combobox" || (role === "listbox" && hasPopup(element))) && !isEditor(element)) {
    return element.querySelector("input")?.value || shownValue(element).slice(0, limit).toWellFormed();
  } else if (role === "group") {
    const segments = segmentsIn(element);
    const range = document.createRange();
    if (segments.length) range.setStartBefore(segments[0]);
    if (segments.length) range.setEndAfter(segments[segments.length - 1]);
    if (segments.length) return squeeze(range.toString().replace(/\p{Cf}/gu, ""));
  }
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)
    return element.value.slice(0, limit).toWellFormed();
  if (isEditor(element) || role === "textbox") return textOf(element, limit);
  return element.ariaValueText ?? element.ariaValueNow ?? undefined;
}

/**
 * Add a control's state to its record. Defaults are left out, to keep the transfer small.
 * @param {Record<string, any>} record
 * @param {Element} element
 * @param {string} role
 */
export function addState(record, element, role) {
  if (element.ariaExpanded) record.expanded = element.ariaExpanded === "true";
  if (role === "link") return;
  if (!element.ariaExpanded && hasPopup(element)) record.expanded = false;
  if (element.localName === "summary") record.expanded = element.parentElement?.hasAttribute("open");
  if (element.ariaSelected) record.selected = element.ariaSelected === "true";
  if (element instanceof HTMLOptionElement) record.selected = element.selected;
  if (element.matches(":disabled")) record.disabled = true;
  record.checked = checkedOf(element, role);
  record.value = valueOf(element, role);
  if (!FIELD_ROLES.has(role)) return;
  if (isReadonly(element)) record.readonly = true;
  if (element.hasAttribute("required") || element.ariaRequired === "true") record.required = true;
  if ((element.ariaInvalid ?? "false") !== "false" || element.matches(":user-invalid")) record.invalid = true;
}
