// Rows and items that are known by what they say: the cells of a data grid, and the order of a list.
import { parentOf, styleOf } from "../dom/dom.js";
import { plain, segmentsOf, textOf } from "../dom/text.js";
import { isDrawn, lineage } from "./shell.js";

export const GRIDS = "table,[role=table],[role=grid],[role=treegrid]";
export const CELLS = "td,[role=cell],[role=gridcell],[role=rowheader],th[scope=row]";
const HEADERS = "th:not([scope=row]),[role=columnheader]";
const ROWS = "tr,[role=row]";

/** @typedef {{element: Element, cells: Map<string, Element>}} Row */

/** Some grids draw their headings in a table of their own. @param {Element} grid */
function headersOf(grid) {
  for (const at of lineage(grid, 6)) {
    const headers = [...at.querySelectorAll(HEADERS)].filter((header) => header.getBoundingClientRect().width > 1);
    if (headers.length) return headers.filter((header) => !header.querySelector(HEADERS));
    if (at !== grid && at.querySelectorAll(GRIDS).length > 1) break;
  }
  return [];
}

/** @param {Element} header */
const headingOf = (header) => segmentsOf([header]).parts[0] ?? textOf(header);

/** @type {(grid: Element, name: string) => boolean} */
export const hasColumn = (grid, name) => headersOf(grid).some((header) => plain(headingOf(header)) === plain(name));

/** @param {Element} cell */
export function cellText(cell) {
  const field = /** @type {HTMLInputElement | null} */ (cell.querySelector("input:not([type=checkbox],[type=radio],[type=hidden],[type=password]),textarea"));
  return field ? field.value : textOf(cell, 1000);
}

/**
 * The rows that are drawn, each with its cells by column. A row that pinned columns split in parts is one.
 * @param {Element} grid
 * @returns {Row[]}
 */
export function rowsOf(grid) {
  const headers = headersOf(grid).map((header) =>
    ({ index: header.ariaColIndex, box: header.getBoundingClientRect(), name: headingOf(header) }));
  /** @type {Map<unknown, Row>} */
  const rows = new Map();
  for (const cell of grid.querySelectorAll(CELLS)) {
    const [element, box] = [cell.closest(ROWS), cell.getBoundingClientRect()];
    if (!element || !box.width || cell.closest(GRIDS) !== grid || !isDrawn(element)) continue;
    const middle = box.left + box.width / 2;
    const header = headers.findLast(({ index }) => index && index === cell.ariaColIndex) ??
      headers.findLast((each) => each.box.left <= middle && middle < each.box.right);
    const key = element.ariaRowIndex ?? element;
    if (!rows.has(key)) rows.set(key, { element, cells: new Map() });
    if (header?.name) rows.get(key)?.cells.set(header.name, cell);
  }
  return [...rows.values()];
}

/** The columns in which no two drawn rows say the same. @param {Row[]} rows */
export function keyColumns(rows) {
  return [...(rows[0]?.cells.keys() ?? [])].filter((column) => {
    const texts = rows.flatMap(({ cells }) => (cells.has(column) ? cellText(/** @type {Element} */ (cells.get(column))) : []));
    return texts.every(Boolean) && new Set(texts).size === texts.length;
  });
}

/** @type {(row: Row, name: string) => Element | undefined} */
export const cellUnder = (row, name) => [...row.cells].find(([column]) => plain(column) === plain(name))?.[1];

/**
 * The rows that a context names: `Column: key`, or a key alone, which counts only in a column of keys.
 * @param {Row[]} rows
 * @param {string} context
 * @param {string} target The column that is to be read or written.
 */
export function rowsNamed(rows, context, target) {
  const columns = [...(rows[0]?.cells.keys() ?? [])];
  const named = columns.find((column) => context.toLowerCase().startsWith(`${column.toLowerCase()}: `));
  const key = plain(named ? context.slice(named.length + 2) : context);
  const keys = named ? [named] : keyColumns(rows).filter((column) => plain(column) !== plain(target));
  // Numbers repeat from column to column, so a bare one is looked for in the first alone.
  const within = /\p{L}/u.test(key) ? keys : keys.slice(0, 1);
  return rows.filter(({ cells }) => key && within.some((column) => cells.has(column) && plain(cellText(/** @type {Element} */ (cells.get(column)))) === key));
}

/** What scrolls a grid that draws only some of its rows. @param {Row[]} rows */
export function virtualScroller(rows) {
  const scroller = lineage(rows[0]?.element ?? null, 8).find((at) => at.scrollHeight > at.clientHeight + 4 && /auto|scroll/.test(styleOf(at).overflowY));
  const drawn = rows.reduce((sum, { element }) => sum + element.getBoundingClientRect().height, 0);
  return scroller && scroller.scrollHeight > drawn * 1.1 + 100 ? scroller : null;
}

/**
 * How far down the rows are drawn without a gap, which is often well past the view. Placeholders, which all say the
 * same, end the run, and the last row is left out in case it is the first of them.
 * @param {Row[]} rows
 * @param {number} top
 */
export function drawnBelow(rows, top) {
  const run = rows.map(({ element, cells }) => ({ box: element.getBoundingClientRect(), text: [...cells.values()].map(cellText).join("") }))
    .filter(({ box }) => box.bottom > top).sort((a, b) => a.box.top - b.box.top);
  const end = run.findIndex(({ box, text }, at) => !text || text === run[at + 1]?.text || !(run[at + 1]?.box.top < box.bottom + 4));
  return end > 0 ? run[end - 1].box.top - Math.max(top, run[0].box.top) : 0;
}

/**
 * The item that an element is in, and its fellows: siblings that are built alike, each with a text of its own.
 * @param {Element} element
 * @param {Element} [other] Something in a fellow item.
 */
export function listAround(element, other) {
  for (const item of lineage(element, 5)) {
    const holder = parentOf(item);
    if (!holder || (other && (item.contains(other) || !holder.contains(other)))) continue;
    const alike = (/** @type {Element} */ each) => each.localName === item.localName && each.role === item.role && each.classList[0] === item.classList[0] &&
      each.getAttribute("draggable") === item.getAttribute("draggable") && styleOf(each).cursor === styleOf(item).cursor;
    const items = [...holder.children].filter((each) => alike(each) && isDrawn(each) && captionOf(each));
    const listed = items.length > 2 || item.matches("li,tr,[role],[draggable]") || item.classList.length > 0;
    if (listed && items.length > 1 && items.includes(item) && (!other || items.some((each) => each.contains(other)))) return { holder, item, items };
  }
  return null;
}

/** @param {Element} item */
export function captionOf(item) {
  return segmentsOf([item]).parts.find((part) => /\p{L}/u.test(part)) ?? textOf(item, 80);
}

/** The captions that a list has now, of those that it had. @type {(holder: Element, captions: string[]) => string[]} */
export const orderIn = (holder, captions) =>
  [...new Set([...holder.children].filter((item) => item.checkVisibility()).map(captionOf))].filter((caption) => captions.includes(caption));
