// A name for what the page left unnamed: the text beside a field, or the hints on an icon.
import { FIELD_ROLES, actsAsControl, isControl, takesText } from "./controls.js";
import { parentOf, squeeze, styleOf } from "./dom.js";
import { labelsOf, nameOf } from "./names.js";
import { isEditor, segmentsOf, textOf } from "./text.js";
import { attributeAtRest } from "./titles.js";
import { fedBy } from "../widgets/editor.js";
import { LISTS, floats, hasPopup, labelAround, tiedLabel } from "../widgets/shell.js";

const TOOLTIPS = ["title", "data-tooltip", "data-tooltip-content", "data-original-title", "data-bs-original-title",
  "data-bs-title", "data-title", "data-tip", "data-placeholder", "aria-placeholder", "data-label"];
const ICON_CLASS = /^(?:fa|bi|mdi|ti|ri|pi|la|icon|ico|glyphicon|octicon|lucide|feather|codicon|ion|i)[-_]+(.+)$|^(.+?)[-_]+icon$/;
const FILLER = /^(solid|regular|light|brands|fw|lg|sm|xs|[0-9]x|btn|button|icon|icons|svg|img|image|link|item|ui|active|only|small|large|primary|secondary|default|clickable|pointer|right|left|flex|block|inline|relative|absolute)$/;
const FIELDS = "input:not([type=hidden]),select,textarea";
const LABEL_LIMIT = 80;

/** @param {string} identifier */
function words(identifier) {
  return squeeze(identifier.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[-_.[\]]+/g, " ")).toLowerCase();
}

/** @param {string | null} url */
function fileWords(url) {
  if (!url || /^(data|blob|javascript):/.test(url)) return "";
  const name = /([^/#?]+?)(\.\w+)?$/.exec(url.replace(/\?.*/, ""))?.[1] ?? "";
  return /^[a-z][a-z_-]{1,30}$/i.test(name) ? words(name).replace(/^(icon|ico) | icon$/, "") : "";
}

/** @param {Element} element */
export function iconName(element) {
  const parts = [element, ...[...element.querySelectorAll("*")].slice(0, 6)];
  for (const part of parts) {
    for (const attribute of [...TOOLTIPS, "data-icon", "data-lucide"]) {
      const hint = squeeze(attributeAtRest(part, attribute) ?? "");
      if (hint) return hint;
    }
    for (const name of part.classList) {
      const match = ICON_CLASS.exec(name);
      if (match && !FILLER.test(match[1] ?? match[2])) return words(match[1] ?? match[2]);
    }
    const file = part.localName === "use" || part.localName === "img" ?
      fileWords(part.getAttribute("href") ?? part.getAttribute("xlink:href") ?? part.getAttribute("src")) : "";
    if (file) return file;
  }
  const names = [element.getAttribute("data-action"), element.getAttribute("data-testid"), element.getAttribute("name"),
    ...element.classList, element.id];
  const own = names.find((name) => name && /^[a-z][a-z_-]{2,}$/i.test(name) && words(name).split(" ").some((word) =>
    word.length > 2 && !FILLER.test(word)));
  if (own) return words(own).split(" ").filter((word) => !FILLER.test(word)).join(" ");
  const style = styleOf(element);
  return fileWords(/url\("(.*?)"\)/.exec(style.content + style.backgroundImage)?.[1] ?? null);
}

/**
 * What stands beside a field and does not say what it is: a list or a table, a drawing of its own text, or a bar of tools.
 * @param {Element} node
 * @param {Element} field
 */
function isNoLabel(node, field) {
  if (node.matches(`${LISTS},table,[role$=grid]`) || (floats(node) && node.querySelector("li,[role=option]"))) return true;
  const value = field instanceof HTMLTextAreaElement ? squeeze(field.value) : "";
  return (value !== "" && textOf(node).replaceAll(" ", "") === value.replaceAll(" ", "")) || node.querySelectorAll("a,button").length > 2;
}

/**
 * A label that is wrapped around its field may hold the field's list and buttons too, which are no part of its name.
 * @param {Element} field
 */
function wrappingLabel(field) {
  const label = field.closest("label");
  const extras = label ? [...label.querySelectorAll(`${LISTS},ul,button`)] : [];
  if (!label || !extras.length || field.ariaLabel || field.hasAttribute("aria-labelledby") || label.control !== field) return null;
  const own = textOf(label, Infinity);
  const rest = extras.map((extra) => textOf(extra, Infinity)).filter(Boolean).reduce((text, part) => text.split(part).length > 1 ? text.slice(0, text.lastIndexOf(part)) + text.slice(text.lastIndexOf(part) + part.length) : text, own);
  return rest === own && own ? null : squeeze(rest) || squeeze(field.getAttribute("placeholder") ?? "");
}

/**
 * The closest text on one side of a field, with no other field between.
 * @param {Element} field
 * @param {"previousSibling" | "nextSibling"} side
 * @param {number} levels
 */
function textBeside(field, side, levels) {
  // A bare number names a field only from right beside it. Further off it is a line's number, or a value.
  const worded = levels > 1 ? /\p{L}/u : /[\p{L}\p{N}]/u;
  for (let at = /** @type {Element | null} */ (field); at && at !== document.body && levels--; at = parentOf(at)) {
    let steps = 8;
    for (let node = at[side]; node && steps--; node = node[side]) {
      if (node instanceof Element) {
        if (node.matches(FIELDS) || node.querySelector(FIELDS)) return "";
        if (node instanceof HTMLLabelElement && node.control && node.control !== field) return "";
        if (isNoLabel(node, field)) continue;
      }
      const { parts } = segmentsOf([node]);
      const text = side === "nextSibling" ? parts[0] : parts.at(-1);
      if (text && worded.test(text)) return text.length <= LABEL_LIMIT ? text : "";
    }
  }
  return "";
}

/** @param {Element} field */
function labelAbove(field) {
  return field.parentElement?.previousElementSibling?.matches("label,dt,th,td,legend") ?? false;
}

/**
 * Text that follows the field in the markup, and is drawn over or above it.
 * @param {Element} field
 */
function floatingLabel(field) {
  const next = field.nextElementSibling;
  return next && !isControl(next) && !isNoLabel(next, field) && styleOf(next).position === "absolute" ? textOf(next, LABEL_LIMIT) : "";
}

/**
 * In a table of fields, the heading of the column names each one.
 * @param {Element} field
 */
function columnHeading(field) {
  const cell = field.closest("td");
  const first = cell?.closest("table")?.rows[0];
  if (!cell || !first || first === cell.parentElement || first.querySelector("td")) return "";
  const heading = first.cells[cell.cellIndex];
  return heading ? textOf(heading, LABEL_LIMIT) : "";
}

/**
 * @param {Element} field
 * @param {string} role
 */
function fieldName(field, role) {
  const hint = TOOLTIPS.map((attribute) => squeeze(field.getAttribute(attribute) ?? "")).find(Boolean);
  const ticks = role === "checkbox" || role === "radio" || role === "switch";
  // Text usually follows a tick box and precedes a field; "Agree [x]  Notify [x]" shows by its first pair.
  const first = field.parentElement?.querySelector(FIELDS) ?? field;
  const last = [...(field.parentElement?.querySelectorAll(FIELDS) ?? [])].at(-1) ?? field;
  const trailing = ticks && !(textBeside(first, "previousSibling", 1) && !textBeside(last, "nextSibling", 1));
  const label = field.parentElement?.querySelector(":scope > label:not([for])");
  return (
    hint ||
    (trailing && textBeside(field, "nextSibling", 1)) ||
    (first === last && label && !label.querySelector(FIELDS) && textOf(label, LABEL_LIMIT)) ||
    textBeside(field, "previousSibling", 1) ||
    columnHeading(field) ||
    (trailing && textBeside(field, "nextSibling", 2)) ||
    (first === last && floatingLabel(field)) ||
    (role === "combobox" && !field.matches(FIELDS) && !labelAbove(field) && textOf(field, LABEL_LIMIT)) ||
    textBeside(field, "previousSibling", isWidget(field, role) ? 6 : 3) ||
    (!ticks && labelAround(field)) ||
    words(field.getAttribute("name") ?? (/\d{3}/.test(field.id) ? "" : field.id))
  );
}

/**
 * @param {Element} element
 * @param {string} role
 */
function captionOf(element, role) {
  // An open menu's items are no part of its caption.
  return role === "menu" ? segmentsOf([element]).parts[0] ?? "" : textOf(element, LABEL_LIMIT);
}

/**
 * Whether it is the working part of something larger, whose label stands outside all of it.
 * @param {Element} element
 * @param {string} role
 */
export function isWidget(element, role) {
  if (role === "textbox" && (isEditor(element) || fedBy(element))) return true;
  return role === "slider" || role === "group" || (hasPopup(element) && (FIELD_ROLES.has(role) ||
    (role === "button" && (element.ariaHasPopup === "listbox" || element.hasAttribute("aria-labelledby")))));
}

/**
 * A widget's accessible name is often its value, its library's stock phrase, or missing.
 * @param {Element} element
 * @param {string} role
 * @param {string} own
 */
function widgetName(element, role, own) {
  // A button with no words only opens the list of the field beside it.
  const holds = hasPopup(element) && (element.matches("input") ? role === "button" : role !== "button" || /[\p{L}\p{N}]/u.test(textOf(element)));
  const tied = holds ? tiedLabel(element) : "";
  if (tied && (!element.ariaLabel || element.hasAttribute("aria-labelledby") || !own)) return tied;
  const stock = role === "textbox" && fedBy(element) && !element.hasAttribute("aria-labelledby");
  const shows = role === "combobox" && own !== "" && !element.matches("input") && textOf(element).includes(own);
  if (own && !stock && !shows) return own;
  if (role === "button") return own;
  return tiedLabel(element) || labelAround(element) || own;
}

/**
 * The name Iris knows an element by.
 * @param {Element} element
 * @param {string} role Its role in the map.
 * @returns {{name: string, inferred: boolean}}
 */
export function identify(element, role) {
  if (role === "text" || role === "alert" || role === "status") return { name: textOf(element), inferred: false };
  const wrapped = takesText(element) ? wrappingLabel(element) : null;
  if (wrapped) return { name: wrapped, inferred: true };
  const own = role === "clickable" ? squeeze(element.ariaLabel ?? "") || textOf(element, 160) || nameOf(element, "button")
    : nameOf(element, role);
  const label = isWidget(element, role) && actsAsControl(element, role) ? widgetName(element, role, own) : own;
  if (label !== own) return { name: label, inferred: true };
  if (own || !actsAsControl(element, role)) return { name: own, inferred: false };
  const labelled = labelsOf(element).map((label) => textOf(label, LABEL_LIMIT)).find(Boolean);
  const field = FIELD_ROLES.has(role) || element.matches("input[type=file]");
  const name = labelled || (field ? fieldName(element, role) : captionOf(element, role) || iconName(element));
  return name ? { name, inferred: true } : { name: own, inferred: false };
}
