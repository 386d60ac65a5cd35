// One pass over the flat tree, giving its elements and its text in reading order. Given an earlier walk and what has
// changed since, it copies the blocks that are the same.
import { NO_SCOPE } from "./context.js";
import { actsAsControl } from "../dom/controls.js";
import { isWithin, lookOf, shadowOf, squeeze } from "../dom/dom.js";
import { identify, isWidget } from "../dom/hints.js";
import { DIALOGS, LANDMARKS, ROWS, hasStandIn, inside, isRepeat, roleInMap } from "./listing.js";
import { roleOf } from "../dom/roles.js";
import { childrenAt, copySpan, markOf, sameAround } from "./spans.js";
import { ELEMENT, TEXT, UNDRAWN, isInline, unusualChildren } from "../dom/text.js";
import { isTwin } from "../widgets/shell.js";

/**
 * What an element inherits from those around it.
 * @typedef {object} Around
 * @property {Element | null} row
 * @property {Element | null} dialog
 * @property {Section | null} section
 * @property {boolean} inert
 * @property {boolean} disabled
 * @property {boolean} pointer
 * @property {boolean} inControl
 * @property {Item | null} within The control that it is drawn in.
 * @property {boolean} inMessage
 * @property {boolean} inTable A row of a table stays on one line.
 * @property {boolean} muted Its text is already shown, as a control's name or value.
 */
/** @typedef {{element: Element, name: string, level: number, outer: Section | null, names?: string[]}} Section */
/**
 * @typedef {import("./context.js").Placed & {ariaRole: string, inferred: boolean, control: boolean, around: Around,
 *   place: Place, piece: number, lastPiece: number, folded: boolean, sent: import("./patch.js").SentItem | null}} Item
 */
/** @typedef {import("./addresses.js").Place} Place */
/**
 * @typedef {object} Line
 * @property {(string | number)[]} parts
 * @property {Element} holder
 * @property {number} shift What the last copying added to its indexes.
 * @property {import("./patch.js").SentLine | null} sent
 */
/**
 * @typedef {object} Walk
 * @property {Item[]} items
 * @property {Line[]} lines
 * @property {string[]} pieces Every run of text, for finding an element's neighbours.
 * @property {string[]} hidden
 * @property {Place[]} places
 * @property {{element: Element, around: Around, line: number}[]} frames
 */

const CELLS = new Set(["cell", "gridcell", "columnheader", "rowheader"]);
const CHILDLESS = new Set(["textarea", "input", "img", "video", "audio", "iframe", "frame", "br"]);
const TIED = new Set(["input", "select", "textarea", "iframe", "frame", "area"]);

/**
 * @param {Set<Element>} asked Elements to list whatever they are.
 * @param {{earlier: Walk, changes: import("./changes.js").Changes}} [since] The earlier walk is used up.
 */
export function walk(asked, since) {
  /** @type {Walk} */
  const made = { items: [], lines: [], pieces: [], hidden: [], places: [], frames: [] };
  const { items, lines, pieces, hidden, places, frames } = made;
  /** Counts the elements that a change anywhere may affect. A block that has one is always walked. */
  let tied = 0;
  /** @type {Line | null} */
  let line = null;
  let run = "";
  let gap = "";
  /** The cells of a grid need not be siblings. @type {Element | null} */
  let lastCell = null;
  const modal = topModal();

  const endRun = () => {
    const text = run && squeeze(run);
    run = "";
    if (!text) return;
    line?.parts.push(text);
    pieces.push(text);
  };
  const endLine = () => {
    endRun();
    if (line?.parts.length) lines.push(line);
    line = null;
    gap = "";
  };
  /** @type {(part: string | number, holder: Element) => void} */
  const put = (part, holder) => {
    if (line) run += gap;
    line ??= { parts: [], holder, shift: 0, sent: null };
    gap = "";
    if (typeof part === "string") run += part;
    else {
      endRun();
      line.parts.push(part);
    }
  };

  /**
   * An empty cell keeps its bar, so that a value stays under its heading.
   * @type {(cell: Element, around: Around) => void}
   */
  const beginCell = (cell, around) => {
    const before = /** @type {HTMLTableCellElement | null} */ (inGrid(around) ? lastCell : cell.previousElementSibling);
    lastCell = cell;
    if (!before || !around.inTable || around.muted) return void (gap = " | ");
    if (!line) [line, gap] = [{ parts: [], holder: cell, shift: 0, sent: null }, ""];
    gap = (gap.includes("|") ? gap : " ") + "| ".repeat(Math.min(before.colSpan || Number(before.ariaColSpan) || 1, 20));
  };

  /** @type {(place: Place, role: string, ariaRole: string, around: Around) => Item} */
  const describe = (place, role, ariaRole, around) => {
    const { element } = place;
    const { name, inferred } = identify(element, role);
    const control = actsAsControl(element, role);
    return { element, role, ariaRole, name, inferred, control, around, place, row: around.row,
      dialog: around.dialog, scope: NO_SCOPE, outer: "", basis: null, piece: 0, lastPiece: 0, folded: false, sent: null };
  };

  /**
   * @param {Element} element
   * @param {string} tag
   * @param {number} nth
   * @param {Place | null} parent
   * @param {Around} around
   * @param {number} was Its index among the earlier walk's places, or -1.
   * @returns {Section | null} A heading that goes on to name the element's later siblings.
   */
  function enter(element, tag, nth, parent, around, was) {
    const old = since && was >= 0 ? since.earlier.places[was] : null;
    const same = since && old?.nth === nth && !since.changes.deep.has(element);
    if (same && old.span && !since.changes.touched.has(element) && !gap.includes("|") && sameAround(old.span.around, around)) {
      endLine();
      old.parent = parent;
      copySpan(since.earlier, was, made);
      return old.span.heading;
    }
    /** @type {Place} */
    const place = { element, tag, nth, parent, path: "", selector: "", look: lookOf(element), size: 1, span: null };
    const index = places.push(place) - 1;
    const heading = visit(place, around, same ? was : -1);
    place.size = places.length - index;
    return heading;
  }

  /** @type {(place: Place, around: Around, was: number) => Section | null} */
  function visit(place, around, was) {
    const { element, tag } = place;
    const { style, display, visible: drawn } = place.look;
    const tiedBefore = tied;
    const standIn = !drawn && (tag === "input" || tag === "area") && hasStandIn(element, asked);
    const marked = element.hasAttributes();
    if (TIED.has(tag) ? !namesItself(element, drawn) : marked && refersElsewhere(element)) tied++;
    if ((display === "none" && !standIn) || (marked && element.getAttribute("hidden") === "until-found")) {
      hidden.push(`${element.textContent}\n`);
      return null;
    }
    // The widget beside a hidden twin stands for both.
    if (marked && (tag === "select" || tag === "input") && !asked.has(element) && isTwin(element)) return null;
    const visible = drawn || standIn;
    const inline = isInline(display);
    const ariaRole = roleOf(element);
    const gridRow = ariaRole === "row" && tag !== "tr" && !around.muted;
    const cell = display === "table-cell" || (inGrid(around) && CELLS.has(ariaRole));
    const block = !around.muted && !inGrid(around) && (tag === "br" || !(inline || cell || display.startsWith("inline")));
    if (gridRow) lastCell = null;
    const opensLine = gridRow || (block && !gap.includes("|"));
    if (opensLine) endLine();
    else if (cell) beginCell(element, around);
    else if (!inline) gap ||= " ";
    const from = opensLine && !around.inTable ? markOf(made) : null;

    const pointer = around.inControl ? around.pointer : style.cursor === "pointer";
    const inert = element === modal ? false : around.inert || (marked && element.hasAttribute("inert"));
    const disabled = around.disabled || (marked && element.getAttribute("aria-disabled") === "true");
    const same = pointer === around.pointer && inert === around.inert && disabled === around.disabled;
    const inner = same ? around : { ...around, pointer, inert, disabled };
    let role = visible ? roleInMap(element, ariaRole, around, pointer, marked) : "";
    const forced = visible && asked.size > 0 && asked.has(element);
    if (forced) role ||= ariaRole && ariaRole !== "paragraph" ? ariaRole : "text";

    /** @type {Item | null} */
    let item = role ? describe(place, role, ariaRole, inner) : null;
    if (item?.control && (item.inferred || !item.name || isWidget(element, role))) tied++;
    if (item?.control && !forced && isRepeat(item, around.within)) item = null;
    if (item && !item.name && !item.control && !forced && !DIALOGS.has(role)) item = null;
    if (item) {
      if (forced && !item.name && !item.control) item = describe(place, "text", ariaRole, inner);
      const index = items.push(item) - 1;
      item.folded = tag === "option" && isDropDown(element.closest("select"));
      const segment = role === "spinbutton" && around.within?.role === "group";
      if (!item.folded && !segment && (item.control || !around.muted)) put(index, element);
      item.piece = pieces.length;
    }
    const below = item || ROWS.has(ariaRole) || LANDMARKS.has(ariaRole) ? inside(element, ariaRole, item, inner) : inner;
    if (tag === "iframe" || tag === "frame") {
      endLine();
      if (visible && element.clientWidth > 1 && element.clientHeight > 1) frames.push({ element, around: inner, line: lines.length });
    }

    // The shapes of an icon are many, and say nothing.
    const leaf = CHILDLESS.has(tag) || (tag === "svg" && below.inControl);
    if (leaf && tag === "svg" && element.querySelector("use")) tied++;
    let heading = leaf ? null : visitChildren(place, below, visible, was);
    if (item) {
      if (item.control && below.muted && item.name && !item.folded) pieces.push(item.name);
      item.lastPiece = pieces.length;
      if (role === "heading") heading = { element, name: item.name, level: Number(element.ariaLevel ?? tag[1]) || 2, outer: null };
    }
    if ((block && !around.inTable) || display === "table-row" || gridRow) endLine();
    else if (!inline) gap ||= " ";
    if (from && !line && !gap && !run && tied === tiedBefore) place.span = { from, to: markOf(made), around, heading };
    return heading;
  }

  /** @type {(place: Place, around: Around, visible: boolean, was: number) => Section | null} */
  function visitChildren(place, around, visible, was) {
    const { element } = place;
    const earlier = since && was >= 0 ? childrenAt(since.earlier, was) : null;
    const unusual = unusualChildren(element, place.tag);
    const [itemsBefore, piecesBefore] = [items.length, pieces.length];
    /** @type {Map<string, number> | null} */
    let seen = null;
    let heading = null;
    let at = 0;
    for (let node = unusual ? unusual[0] : element.firstChild; node; node = unusual ? unusual[++at] : node.nextSibling) {
      const type = node.nodeType;
      if (type === TEXT && !around.muted) {
        const { data } = /** @type {Text} */ (node);
        if (!visible) hidden.push(data);
        else if (/\S/.test(data)) put(data, element);
        else if (line) run += " ";
      }
      if (type !== ELEMENT) continue;
      const child = /** @type {Element} */ (node);
      const tag = child.localName;
      if (UNDRAWN.has(tag)) continue;
      const nth = ((seen ??= new Map()).get(tag) ?? 0) + 1;
      seen.set(tag, nth);
      const found = enter(child, tag, nth, place, around, earlier?.get(child) ?? -1);
      if (!found) continue;
      let outer = around.section;
      while (outer && outer.level >= found.level) outer = outer.outer;
      around = { ...around, section: { element: found.element, name: found.name, level: found.level, outer } };
      heading = found;
    }
    // A wrapper that holds little but the heading, such as a card's header, passes it on.
    const bare = items.length - itemsBefore <= 2 && pieces.length - piecesBefore <= 1;
    return bare || place.tag === "header" ? heading : null;
  }

  const root = document.documentElement;
  if (root) {
    enter(root, root.localName, 1, null, { row: null, dialog: null, section: null, inert: modal !== null, disabled: false, pointer: false,
      inControl: false, within: null, inMessage: false, inTable: false, muted: false }, since?.earlier.places[0]?.element === root ? 0 : -1);
  }
  endLine();
  return made;
}

/** Whether a field needs no label from elsewhere, and is no widget's hidden twin. @type {(field: Element, drawn: boolean) => boolean} */
function namesItself(field, drawn) {
  if (field.localName !== "input") return false;
  const { type } = /** @type {HTMLInputElement} */ (field);
  return type === "hidden" || (drawn && field.hasAttribute("aria-label") && !field.matches("[id],[tabindex],[list],label *") && !refersElsewhere(field));
}

/** @param {Element} element */
function refersElsewhere(element) {
  return element.hasAttribute("aria-labelledby") || element.hasAttribute("aria-owns");
}

/** Whether it lies in a row that only its role makes one, whose blocks are then layout. @param {Around} around */
function inGrid(around) {
  return around.inTable && around.row?.role === "row" && around.row.localName !== "tr";
}

/** The modal dialog that makes the rest of the page inert. */
export function topModal() {
  const modals = [...document.querySelectorAll("dialog:modal")];
  let focus = document.activeElement;
  for (let inner; focus && (inner = shadowOf(focus)?.activeElement); focus = inner)
    modals.push(.../** @type {ShadowRoot} */ (shadowOf(focus)).querySelectorAll("dialog:modal"));
  return modals.findLast((dialog) => focus && isWithin(focus, dialog)) ?? modals.at(-1) ?? null;
}

/** @param {HTMLSelectElement | null} select */
export function isDropDown(select) {
  return select !== null && !select.multiple && select.size <= 1;
}
