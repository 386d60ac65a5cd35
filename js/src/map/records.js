// The record that an element belongs to (a table's row, a list's item, a card), cell by cell, each with its column.
// Unlike a context, it reads the same whether the list shows one record or many. `iris/matching/records.py` parses it.
import { childrenOf, currentPass, isWithin, lookOf, parentOf, squeeze } from "../dom/dom.js";
import { UNDRAWN, isInline, textOf } from "../dom/text.js";

/** @typedef {{column: string, text: string, node: Node, inControl: boolean}} Cell */
/** @typedef {{cells: Cell[], cut: boolean, line: string, markup?: string}} Reading */

const [CELL, COLUMN, BETWEEN_ELEMENTS, BESIDE_ELEMENT] = ["\x1e", "\x1f", "\x1d", "\x1c"];
const ROW = "tr,[role=row]";
const ITEM = "li,article,[role=listitem],[role=article],[role=option],[role=treeitem]";
const ENTRY = "[role^=menuitem],[role=option]";
const HEAD = "dt,h3,h4,h5,h6";
const OUTSIDE = "html,body,main,dialog,nav,[role=main],[role$=dialog]";
const TEXT_FIELD = "textarea,input:not([type]),input:is([type=text],[type=search],[type=email],[type=number],[type=tel])";
const UNREAD = new Set(["select", "textarea", "iframe", "video", "audio", "object", "svg"]);
const TEXT_LIMIT = 1000;
const LEVELS = 8;
const KEY_ATTRIBUTE = /^(id|href|action|formaction|value|title|onclick|hx-(get|post|put|patch|delete)|data-.*)$/;
// A search's hits are few, and a long list is spared the cost.
const SHORT_LIST = 20;

/** @type {Map<Element, Reading>} */
let readings = new Map();
/** @type {Map<Element, string[]>} */
let headings = new Map();
/** @type {Map<Element, Map<string, number>>} */
let counts = new Map();
let cachedPass = 0;

/** Let go of the nodes that the last read looked at. */
export function forgetRows() {
  [readings, headings, counts] = [new Map(), new Map(), new Map()];
}

/** @param {Element} element */
function kindOf(element) {
  return element.localName + (element.classList[0] ? `.${element.classList[0]}` : "");
}

/**
 * The cells of a table's row, each with its position from 0.
 * @param {Element} row
 * @returns {[Element, number][]}
 */
function slotsOf(row) {
  const native = row instanceof HTMLTableRowElement;
  let next = 0;
  return [...(native ? row.cells : row.querySelectorAll("[role$=cell],[role$=header]"))].map((cell) => {
    const at = cell.ariaColIndex ? Number(cell.ariaColIndex) - 1 : next;
    next = at + (cell instanceof HTMLTableCellElement ? cell.colSpan : 1);
    return [cell, at];
  });
}

/** @param {Element} row */
function headingsFor(row) {
  const table = row.closest("table,[role=table],[role$=grid]");
  if (!table) return [];
  let found = headings.get(table);
  if (!found) {
    headings.set(table, (found = []));
    const first = table instanceof HTMLTableElement ? table.rows[0] : null;
    const titles = first ? (first.closest("thead") || !first.querySelector("td") ? [first] : [])
      : new Set([...table.querySelectorAll("[role=columnheader]")].flatMap((cell) => cell.closest(ROW) ?? []));
    for (const title of titles)
      for (const [cell, at] of slotsOf(title)) found[at] = textOf(cell, 60).replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim();
  }
  return found;
}

/** @param {Element} row */
function read(row) {
  let reading = readings.get(row);
  if (reading) return reading;
  /** @type {Cell[]} */
  const cells = [];
  /** @type {Map<string, number>} */
  const taken = new Map();
  let room = TEXT_LIMIT;
  /** @type {Cell | null} */
  let open = null;

  /** @type {(column: string, node: Node, inControl: boolean) => Cell} */
  const add = (column, node, inControl) => {
    const nth = (taken.get(column) ?? 0) + 1;
    taken.set(column, nth);
    return cells[cells.push({ column: nth > 1 ? `${column} ${nth}` : column, text: "", node, inControl }) - 1];
  };
  /** @type {(element: Element, prefix: string, column: string, inControl: boolean) => void} */
  const visit = (element, prefix, column, inControl) => {
    for (const node of childrenOf(element)) {
      if (room < 0) return;
      if (node instanceof Text && lookOf(element).visible && (open || /\S/.test(node.data))) {
        const text = node.data.replace(/[\s\x1c-\x1f]+/g, " ").slice(0, TEXT_LIMIT);
        (open ??= add(column, node, inControl)).text += text;
        room -= text.length;
      }
      if (!(node instanceof Element) || UNDRAWN.has(node.localName) || UNREAD.has(node.localName)) continue;
      const { display } = lookOf(node);
      if (display === "none") continue;
      const control = node.matches("a,button,[role=button],[role=link]");
      const apart = control || node.localName === "br" || !isInline(display);
      const edge = apart || node.localName === "mark" ? "" : BESIDE_ELEMENT; // A mark may cut a name anywhere.
      if (apart) open = null;
      else if (open) open.text += edge;
      // A name that is a link in one row may be plain text in the next.
      const inner = apart && !(prefix && node.localName === "a") ? prefix + kindOf(node) : column;
      visit(node, prefix, inner, inControl || control);
      if (apart) open = null;
      else if (open) /** @type {Cell} */ (open).text += edge;
    }
  };

  const slots = row.matches(ROW) ? slotsOf(row) : [];
  const titles = slots.length ? headingsFor(row) : [];
  for (const [cell, at] of slots) {
    const [column, before] = [titles[at] || `#${at + 1}`, cells.length];
    open = null;
    if (lookOf(cell).display !== "none") visit(cell, `${column}/`, column, false);
    if (cells.length === before) add(column, cell, false);
  }
  if (!slots.length) visit(row, "", row.matches("a,button") ? kindOf(row) : "text", false);
  for (const cell of cells) {
    const joined = cell.text.replace(/^[\x1c ]+|[\x1c ]+$/g, "").replace(/\x1c( *\x1c)+/g, (run) => (run.includes(" ") ? " " : "") + BETWEEN_ELEMENTS);
    cell.text = squeeze(joined).toWellFormed();
  }
  const line = cells.map((cell) => CELL + cell.column + COLUMN + cell.text).join("");
  readings.set(row, (reading = { cells, cut: room < 0, line }));
  return reading;
}

/**
 * Whether a neighbour is built like this element, down to a control in the same place.
 * @param {Element} element
 * @param {string} below The tags that lead from it to the control, as a selector.
 */
function alikeBeside(element, below) {
  const [before, after] = [element.previousElementSibling, element.nextElementSibling];
  // Heads alternate with their bodies, as in an accordion or a list of terms. A term may have several.
  const reach = element.matches(HEAD) ? 4 : below ? 1 : 2;
  const around = [before, after];
  while (around.length < 2 * reach) around.push(around.at(-2)?.previousElementSibling ?? null, around.at(-1)?.nextElementSibling ?? null);
  return around.find((other) =>
    other?.localName === element.localName && other.classList[0] === element.classList[0] &&
    (!below || element.localName.includes("-") || other.querySelector(`:scope${below}`)));
}

/** @type {(one: Element, other: Element) => boolean} */
function stacked(one, other) {
  return lookOf(other).display === "none" || Math.abs(one.getBoundingClientRect().top - other.getBoundingClientRect().top) > 4;
}

/**
 * Menus side by side are built alike, but share no entry. The menus of a list's records do.
 * @type {(entry: Element, neighbour: Element) => boolean}
 */
function isOtherMenu(entry, neighbour) {
  const entriesOf = (/** @type {Element | null} */ menu) => [...(menu?.querySelectorAll(ENTRY) ?? [])].map((each) => squeeze(each.textContent ?? ""));
  const theirs = new Set(entry.matches(ENTRY) ? entriesOf(neighbour) : []);
  return theirs.size > 0 && !entriesOf(entry.parentElement).some((text) => theirs.has(text));
}

/**
 * @param {Element} element
 * @returns {Element | null}
 */
function recordAround(element) {
  /** @type {Element | null} An item that holds nothing but controls: a list of names, or one of a card's actions. */
  let bare = null;
  /** @type {Element | null} What is alone in its parent, as the card of a search's only hit is. */
  let sole = null;
  let below = "";
  for (let at = /** @type {Element | null} */ (element), levels = LEVELS; at && levels-- && !at.matches(OUTSIDE); at = parentOf(at)) {
    const neighbour = alikeBeside(at, below);
    const item = at.matches(ITEM);
    const alone = !item && !neighbour && at.parentElement?.childElementCount === 1 && !bare;
    // A row of a grid of plain blocks is a record even when a search has left it alone.
    if (at === element && !item && !neighbour && element.childElementCount && read(at).cells.length > 3 && !read(at).cut) return at;
    if (item || neighbour || alone) {
      const { cells, cut } = read(at);
      if (cut && !item) break;
      const says = cells.some((cell) => !cell.inControl && at !== element) || (cells.length > 1 && cells.every((cell) => element.contains(cell.node)));
      if (alone) {
        if (at.querySelector(TEXT_FIELD) && sole) break;
        if (cells.length > (sole ? read(sole).cells.length : 0) && !at.querySelector(TEXT_FIELD)) sole = at;
      } else if (says) return bare && neighbour && isOtherMenu(bare, neighbour) ? bare : at;
      else if (cells.length && (neighbour ? stacked(at, neighbour) || cells.length > 1 : item)) bare ??= at;
    }
    below = ` > ${CSS.escape(at.localName)}${below}`;
  }
  return bare ?? sole;
}

/**
 * How many records of this kind its list shows, counting those that have no control.
 * @param {Element} record
 */
function listLength(record) {
  const list = record.parentElement;
  if (!list) return 1;
  const kind = (/** @type {Element} */ each) => (each.matches(`${ROW},${ITEM}`) ? each.localName : kindOf(each));
  let found = counts.get(list);
  if (!found) {
    counts.set(list, (found = new Map()));
    for (const child of list.children)
      if (lookOf(child).visible) found.set(kind(child), (found.get(kind(child)) ?? 0) + 1);
  }
  return found.get(kind(record)) ?? 1;
}

/**
 * The attributes that may name a record, as cells. A link's query may only hand on the page's own, which is left out.
 * @param {Element} record
 */
function markupOf(record) {
  const echoes = [...new URLSearchParams(location.search).values()].filter(Boolean).map(encodeURIComponent);
  const unechoed = (/** @type {string} */ query) => echoes.reduce((rest, echo) =>
    rest.replaceAll(echo, "").replaceAll(encodeURIComponent(echo), "").replaceAll(echo.replaceAll("%20", "+"), ""), query);
  /** @type {Map<string, number>} */
  const taken = new Map();
  let line = "";
  for (const element of [record, ...[...record.querySelectorAll("*")].slice(0, 60)]) {
    for (const name of element.getAttributeNames()) {
      if (!KEY_ATTRIBUTE.test(name) || line.length > TEXT_LIMIT || (name === "value" && element.matches(`${TEXT_FIELD},[type=password]`))) continue;
      const column = `@${element === record ? "" : `${element.localName}.`}${name}`;
      const nth = (taken.get(column) ?? 0) + 1;
      taken.set(column, nth);
      const text = (element.getAttribute(name) ?? "").slice(0, 200).replace(/[\x1c-\x1f]/g, " ").replace(/\?.*/, unechoed);
      if (text) line += CELL + (nth > 1 ? `${column} ${nth}` : column) + COLUMN + text.toWellFormed();
    }
  }
  return line;
}

/**
 * "DEPTH LENGTH OWN", then the cells: how far above the element the record is, how long its list is, and which cell
 * is the element's own. "" if the element belongs to no record.
 * @param {Element} element
 * @param {Element | null} row The nearest row or list item.
 */
export function recordLine(element, row) {
  if (currentPass() !== cachedPass) forgetRows();
  cachedPass = currentPass();
  const record = element.matches(ROW) ? element : row?.matches(ROW) ? row : recordAround(element);
  if (!record) return "";
  const [reading, length] = [read(record), listLength(record)];
  reading.markup ??= length <= SHORT_LIST ? markupOf(record) : "";
  let depth = 0;
  for (let at = /** @type {Element | null} */ (element); at && at !== record; at = parentOf(at)) depth++;
  const own = reading.cells.findIndex((cell) => (element.shadowRoot ? isWithin(cell.node, element) : element.contains(cell.node)));
  return `${depth} ${length} ${own}${reading.line}${reading.markup}`;
}
