// Turn one document's walk into plain data, in the shape of Python's MappedElement and Line.
import { pathOf, selectorOf } from "./addresses.js";
import { place } from "./context.js";
import { FIELD_ROLES, addState } from "./controls.js";
import { allRoots, census, frameIds } from "./discovery.js";
import { isWithin, reading, shadowOf, squeeze, styleOf, viewportSize } from "./dom.js";
import { fingerprint, resample, structure, watch } from "./fingerprint.js";
import { boundsOf, elementAt, inViewport, isClipped, pointOn } from "./geometry.js";
import { iconName, isWidget } from "./hints.js";
import { labelsOf, nameOf } from "./names.js";
import { bySelector, byText } from "./probes.js";
import { beginMap, forgetRefs, issue } from "./refs.js";
import { forgetRows, recordLine } from "./rows.js";
import { tell } from "./tell.js";
import { forgetText, textOf } from "./text.js";
import { walk } from "./walk.js";
import { labelAround, tiedLabel } from "./widget-shell.js";

const ATTRIBUTES = new Set(["id", "name", "class", "type", "href", "src", "placeholder", "title", "alt", "aria-label",
  "autocomplete", "data-testid", "data-test-id", "data-test", "data-cy", "data-qa", "data-command"]);
const NEARBY_LIMIT = 60;
// From this size on, Python is told to be patient.
const LARGE_PAGE = 3000;

/** @param {number} value */
function round(value) {
  return Math.round(value * 10) / 10;
}

export function deepFocus() {
  let focus = document.activeElement;
  for (let inner; focus && (inner = shadowOf(focus)?.activeElement); ) focus = inner;
  return focus;
}

/**
 * @param {import("./walk.js").Section | null} section
 * @returns {string[]}
 */
function sectionNames(section) {
  if (!section) return [];
  return (section.names ??= [section.name.slice(0, 80), ...sectionNames(section.outer)].slice(0, 6));
}

/** @param {import("./walk.js").Section | null} section */
function nearestHeading(section) {
  while (section && section.level < 0) section = section.outer;
  return section ? [section] : [];
}

/**
 * @param {import("./walk.js").Item} item
 * @param {string[]} pieces
 * @param {boolean} hitTest
 */
function recordOf(item, pieces, hitTest) {
  const { element, role, around } = item;
  const box = item.folded ? new DOMRect() : boundsOf(element);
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
    bounds: { x: round(box.x), y: round(box.y), width: round(box.width), height: round(box.height) },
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

/**
 * @param {Element} frame
 * @param {import("./walk.js").Around} around
 * @param {number} line
 */
function frameRecord(frame, around, line) {
  const box = frame.getBoundingClientRect();
  const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
  const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
  const shows = [0.5, 0.1, 0.9].some((at) => elementAt(left + width * at, top + height * at) === frame);
  const title = squeeze(frame.getAttribute("title") ?? frame.ariaLabel ?? frame.getAttribute("name") ?? "");
  return { id: frameIds.get(frame) ?? null, line, title, sections: sectionNames(around.section), inert: around.inert,
    in_dialog: around.dialog !== null, covered: inViewport(box) && !shows };
}

/**
 * @typedef {object} Request
 * @property {number} nextRef
 * @property {string[]} [texts] Visible texts whose elements are to be listed too.
 * @property {string[]} [selectors] Likewise.
 * @property {boolean} [anonymous] Issue no refs and leave the last map as it is.
 * @property {Element[]} [also] More elements to list; `found` gives their indexes.
 * @property {boolean} [reset] The last answer was lost, and the refs in it with it.
 * @property {boolean} [brief] Only what binding a step needs: no lines, and hit tests only for twins.
 */

/** @param {Request} request */
export function extract({ nextRef, texts = [], selectors = [], brief = false, reset = false, anonymous = false, also = [] }) {
  if (!anonymous && document.getElementsByTagName("*").length > LARGE_PAGE) tell({ extracting: true });
  if (reset) forgetRefs();
  const roots = allRoots();
  for (const root of roots) watch(root);
  const result = reading(() => {
    const matches = selectors.map((selector) => bySelector(roots, selector));
    const asked = new Set([...also, ...matches.flatMap((found) => found ?? []), ...texts.flatMap((text) => [...byText(roots, text)])]);
    const { items, lines, pieces, frames, hidden } = walk(asked);
    place(items.filter((item) => !item.folded && (item.control || asked.has(item.element))));
    const focus = deepFocus();
    const anyDialog = items.some((item) => item.dialog);
    if (!anonymous) beginMap();
    /** @type {Map<Element, string>} */
    const refs = new Map();
    const elements = items.map((item, index) => {
      const { element, role, ariaRole, name, scope } = item;
      const record = recordOf(item, pieces, !brief || anyDialog);
      const headings = item.control && scope.binds !== "exact" ? nearestHeading(item.around.section) : [];
      record.ref_id = anonymous ? `x${index}` : issue({ element, role, ariaRole, name, scope, headings }, () => `e${nextRef++}`);
      if (element === focus) record.focused = true;
      if (!item.folded && (item.control || asked.has(element))) record.record = recordLine(element, item.row);
      if (matches.length) refs.set(element, record.ref_id);
      return record;
    });
    if (!anonymous) resample(items.filter((item) => !item.folded).map((item) => item.element));
    /** @type {Element | null} */
    let measured = null;
    let box = new DOMRect();
    return {
      url: location.href,
      title: document.title,
      viewport: { width: innerWidth, height: innerHeight, scroll_x: scrollX, scroll_y: scrollY },
      elements,
      lines: brief ? [] : lines.map(({ parts, holder }) => {
        const first = typeof parts[0] === "number" ? elements[parts[0]].bounds : null;
        const { x, y, height } = first ?? (holder === measured ? box : (box = holder.getBoundingClientRect()));
        if (!first) measured = holder;
        return { parts, x: round(x), y: round(y), in_view: y + height > 0 && y < viewportSize().height };
      }),
      hidden_text: brief ? "" : hidden,
      frames: frames.map(({ element, around, line }) => frameRecord(element, around, brief ? 0 : line)),
      selected: Object.fromEntries(selectors.map((selector, at) =>
        [selector, matches[at]?.flatMap((element) => refs.get(element) ?? []) ?? null])),
      found: also.map((element) => items.findIndex((item) => item.element === element)),
      next_ref: nextRef,
      census: census(roots),
      structure: structure(),
      fingerprint: fingerprint(),
    };
  });
  forgetText();
  forgetRows();
  return result;
}
