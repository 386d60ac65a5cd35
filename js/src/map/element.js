// One item of a walk as plain data, in the shape of Python's MappedElement.
import { pathOf, selectorOf } from "./addresses.js";
import { FIELD_ROLES, addState } from "../dom/controls.js";
import { isWithin, squeeze, styleOf } from "../dom/dom.js";
import { elementAt, inViewport, isClipped, pointOn } from "../dom/geometry.js";
import { iconName, isWidget } from "../dom/hints.js";
import { labelsOf, nameOf } from "../dom/names.js";
import { textOf } from "../dom/text.js";
import { labelAround, tiedLabel } from "../widgets/shell.js";

const ATTRIBUTES = new Set(["id", "name", "class", "type", "href", "src", "placeholder", "title", "alt", "aria-label",
  "autocomplete", "data-testid", "data-test-id", "data-test", "data-cy", "data-qa", "data-command"]);
const NEARBY_LIMIT = 60;

/**
 * @param {import("./walk.js").Section | null} section
 * @returns {string[]}
 */
export function sectionNames(section) {
  if (!section) return [];
  return (section.names ??= [section.name.slice(0, 80), ...sectionNames(section.outer)].slice(0, 6));
}

/**
 * @param {import("./walk.js").Item} item
 * @param {DOMRect} box
 * @param {string[]} pieces
 * @param {boolean} hitTest
 */
export function recordOf(item, box, pieces, hitTest) {
  const { element, role, around } = item;
  /** @type {Record<string, string>} */
  const attributes = {};
  for (const name of element.getAttributeNames())
    if (ATTRIBUTES.has(name)) attributes[name] = /** @type {string} */ (element.getAttribute(name)).slice(0, 200);
  const before = (pieces[item.piece - 1] ?? "").slice(-NEARBY_LIMIT);
  const after = (pieces[item.lastPiece] ?? "").slice(0, NEARBY_LIMIT);
  const sections = sectionNames(around.section);
  /** @type {Record<string, any>} */
  const record = {
    role,
    name: item.name,
    selector: selectorOf(item.place),
    context: item.scope.text,
    sections: item.outer ? [item.outer, ...sections] : sections,
    tag: element.localName,
    attributes,
    path: pathOf(item.place),
    nearby_text: `${before} ${after}`.trim(),
  };
  if (item.inferred) record.name_inferred = true;
  if (around.disabled) record.disabled = true;
  // The options of a closed drop-down cannot be pointed at, so a drawn twin wins.
  if (around.inert || item.folded) record.inert = true;
  if (around.dialog) record.in_dialog = true;
  if (!inViewport(box)) record.offscreen = true;
  else if (hitTest && item.control && !record.inert) {
    const middle = elementAt(box.x + box.width / 2, box.y + box.height / 2);
    /** @type {{blocker?: Element | null, x?: number}} */
    const found = middle && isWithin(middle, element) ? {} : pointOn(element, 2);
    if ("blocker" in found && !(found.blocker && isWithin(found.blocker, element))) {
      if (!found.blocker || isClipped(element, box)) record.offscreen = true;
      else if (!isWithin(element, found.blocker) || styleOf(element).pointerEvents !== "none") record.covered = true;
    }
  } else if (hitTest && record.role === "text" && isClipped(element, box)) record.offscreen = true;
  if (!item.control) {
    record.interactive = false;
    return record;
  }
  addState(record, element, role);
  let text = "";
  if (element instanceof HTMLSelectElement)
    record.options = [...element.options].filter((option) => !option.hidden).map((option) => squeeze(option.label));
  if (FIELD_ROLES.has(role) && element.matches("input,select,textarea"))
    text = labelsOf(element).map((label) => textOf(label, 120)).join(" ");
  else if (record.value === undefined && role !== "listbox" && squeeze(element.textContent ?? "") !== item.name)
    text = textOf(element);
  // A step may name a widget by its label or by its accessible name, whichever of the two its own name is not.
  if (isWidget(element, role))
    text = (item.inferred ? nameOf(element, role) : text && role !== "button" ? text : tiedLabel(element) || labelAround(element)) || text;
  // An icon font's private glyph is the accessible name, but says nothing to a reader.
  if (item.name.length < 4 && /^[\s\p{Co}]+$/u.test(item.name)) text = iconName(element);
  if (text && text !== item.name) record.text = text;
  return record;
}
