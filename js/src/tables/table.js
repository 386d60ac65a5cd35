// The rows that a table draws now, by column, however many elements the page has split it over.
import { closest } from "../dom/controls.js";
import { parentOf, styleOf } from "../dom/dom.js";
import { cellValue, outermost } from "./cells.js";
import { textOf } from "../dom/text.js";

const TABLES = "table:not([role=presentation],[role=none]),[role=table],[role=grid],[role=treegrid]";
const ROWS = "tr,[role=row]";
const CELLS = "td,th,[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]";
// A scroll bar or a border may lie between the parts of one table.
const SEAM = 20;
const PART_LEVELS = 4;

/**
 * @typedef {object} Row
 * @property {Element} element
 * @property {number | null} index Its place among all rows, where the page says.
 * @property {Record<string, string | boolean | null>} cells
 * @property {boolean} [banner] One cell spans it.
 */
/** @typedef {{element: Element, cells: Element[], box: DOMRect, index: number | null}} Line */

/** @param {Element} element */
function isDrawn(element) {
  return styleOf(element).display === "contents" || element.checkVisibility({ visibilityProperty: true });
}

/** A row that is only its cells has no box. @param {Element} row */
export function boxOf(row) {
  const boxless = styleOf(row).display === "contents" && row.firstElementChild;
  return (boxless || row).getBoundingClientRect();
}

/** @param {Element} element */
function isSized(element) {
  return element instanceof HTMLElement && (element.style.height !== "" || element.hasAttribute("height"));
}

/** @param {Element} row */
function cellsOf(row) {
  return outermost(row, (inner) => inner.matches(CELLS)).filter(isDrawn);
}

/** @param {Element} row */
export function isHeading(row, cells = cellsOf(row)) {
  if (!row.matches(ROWS) && !cells.length) return false;
  if (row.parentElement?.localName === "thead") return true;
  const heads = cells.filter((cell) => cell.matches("th:not([scope=row],[role=rowheader],[role=gridcell],[role=cell]),[role=columnheader]"));
  return heads.length > 0 && cells.every((cell) => heads.includes(cell) || (!textOf(cell) && (cell === cells[0] || heads.length > 1)));
}

/**
 * @param {Element} table
 * @returns {Line[]}
 */
function linesOf(table) {
  const found = outermost(table, (inner) => inner.matches(`${ROWS},[role=columnheader]`)).filter(isDrawn);
  const loose = found.filter((element) => !element.matches(ROWS));
  const lines = found.filter((element) => element.matches(ROWS)).map((element) => {
    const cells = cellsOf(element);
    return { element, cells, box: boxOf(element), index: Number(element.ariaRowIndex ?? cells[0]?.ariaRowIndex) || null };
  });
  if (loose.length) lines.unshift({ element: table, cells: loose, box: boxOf(loose[0]), index: null });
  // What only measures the columns, or stands in for rows that are not drawn, is no row.
  const spacer = (/** @type {Line} */ { element, cells }) =>
    (element.ariaHidden === "true" || (cells.every((cell) => !cell.firstElementChild) && [element, cells[0]].some(isSized) &&
      !(element.previousElementSibling && element.nextElementSibling) && !element.ariaRowIndex)) &&
    !cells.some((cell) => textOf(cell));
  const flat = (/** @type {Line} */ { cells, box }) => box.height < 3 && cells.every((cell) => cell.getBoundingClientRect().height < 3);
  return lines.filter((line) => line.cells.length && !spacer(line) && !flat(line));
}

/**
 * Whether two tables are the head and the body, or the pinned and the other columns, of one.
 * @param {Element} one
 * @param {Element} other
 */
function adjoin(one, other) {
  const [a, b] = [one, other].map((table) => table.getBoundingClientRect());
  const beside = Math.abs(a.height - b.height) < 3 && Math.abs(a.left - b.left) + Math.abs(a.right - b.right) > SEAM &&
    Math.abs(a.top - b.top) < 3 && Math.max(a.left, b.left) - Math.min(a.right, b.right) < 3;
  if (beside) return linesOf(one).length === linesOf(other).length;
  if (Math.abs(a.left - b.left) > SEAM || Math.abs(a.width - b.width) > Math.max(SEAM, a.width / 2)) return false;
  const [head, body] = (one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING ? [one, other] : [other, one]).map(linesOf);
  const heading = (/** @type {Line} */ line) => isHeading(line.element, line.cells);
  if (!head.length || !body.length || !head.every(heading) || heading(body[0])) return false;
  return body[0].box.top - head[head.length - 1].box.bottom < SEAM;
}

/** @param {Element} element */
function tablesIn(element) {
  return outermost(element, (inner) => inner.matches(TABLES)).filter(isDrawn);
}

/**
 * The table that an element is, holds or lies in, as its parts. Null if it holds several.
 * @param {Element} element
 */
export function partsOf(element) {
  const inner = element.matches(TABLES) ? [] : tablesIn(element);
  const first = inner[0] ?? closest(element, (at) => at.matches(TABLES)) ?? closest(element, (at) => at.localName === "table");
  if (!first) return [];
  let around = first;
  for (let level = 0; level < PART_LEVELS; level++) around = parentOf(around) ?? around;
  const near = tablesIn(around);
  const parts = [first];
  for (const part of parts) parts.push(...near.filter((other) => !parts.includes(other) && !other.contains(part) && adjoin(part, other)));
  return inner.every((table) => parts.includes(table) || !linesOf(table).length) ? parts : null;
}

/**
 * Pinned columns make several elements of one row, and rows that are reused come in any order.
 * @param {Line[]} lines
 */
function joined(lines) {
  const indexed = lines.every((line) => line.index !== null || isHeading(line.element, line.cells));
  /** @type {Map<string, Line[]>} */
  const rows = new Map();
  for (const line of lines) {
    const heading = isHeading(line.element, line.cells);
    let key = indexed && line.index ? `#${line.index}` : String(Math.round(line.box.top));
    // A row that has scrolled under the head, or under a fixed row, is another row.
    while (rows.get(`${heading}${key}`)?.some((other) => key[0] !== "#" && parentOf(other.element) === parentOf(line.element))) key += "+";
    rows.set(`${heading}${key}`, [...(rows.get(`${heading}${key}`) ?? []), line]);
  }
  const all = [...rows.values()].map((pieces) => {
    pieces.sort((a, b) => a.box.left - b.box.left);
    const cells = [...pieces[0].cells];
    for (const cell of pieces.slice(1).flatMap((piece) => piece.cells)) {
      const { left } = cell.getBoundingClientRect();
      const copy = cells.some((other) => Math.abs(other.getBoundingClientRect().left - left) < 3 && textOf(other) === textOf(cell));
      if (!copy || cell.ariaColIndex) cells.push(cell);
    }
    const widest = pieces.reduce((a, b) => (b.cells.length > a.cells.length ? b : a));
    return { ...widest, cells, index: indexed ? widest.index : null, heading: isHeading(widest.element, cells) };
  });
  const placed = all.some((line) => styleOf(line.element).position === "absolute");
  const body = all.filter((line) => line.element.parentElement?.localName !== "tfoot");
  // A row of filters lies with the headings, apart from the data.
  const filters = body.filter((line) => body[0].heading && !line.heading && parentOf(line.element) === parentOf(body[0].element));
  if (filters.length === 1 && !filters[0].element.matches("tr") && filters[0].cells.every((cell) => !textOf(cell)) &&
    (body.at(-1) !== filters[0] || filters[0].cells.every((cell) => !cellValue(cell)))) filters[0].heading = true;
  const firstData = body.findIndex((line) => !line.heading);
  const inHead = (/** @type {typeof all[0]} */ line, /** @type {number} */ at) => line.heading &&
    (firstData < 0 || at < firstData || line.cells.some((cell) => cell.role === "columnheader") || line.element.parentElement?.localName === "thead");
  const data = body.filter((line, at) => !inHead(line, at));
  if (indexed) data.sort((a, b) => (a.index ?? 0) - (b.index ?? 0));
  else if (placed) data.sort((a, b) => a.box.top - b.box.top);
  return { head: body.filter(inHead), data, foot: all.filter((line) => line.element.parentElement?.localName === "tfoot") };
}

/**
 * A heading's text, or for a group that holds its columns' headings, one text for each of them.
 * @param {Element} cell
 * @returns {string[]}
 */
function headingsOf(cell) {
  const inner = outermost(cell, (element) => element.role === "columnheader").filter(isDrawn);
  const text = textOf(cell, 1000);
  if (!inner.length) return [text || (cell.querySelector("img")?.alt ?? "")];
  const own = text.slice(0, Math.max(text.lastIndexOf(inner.map((each) => textOf(each, 1000)).join(" ").trim()), 0));
  return inner.flatMap(headingsOf).map((name) => `${own}${name}`);
}

/**
 * Put each cell under its column, with spans repeated so that columns line up.
 * @param {Line[]} lines
 * @param {(cell: Element) => (string | boolean)[]} valuesOf
 * @returns {Row[]}
 */
function laidOut(lines, valuesOf) {
  /** @type {Row[]} */
  const rows = lines.map(({ element, index }) => ({ element, index, cells: {} }));
  lines.forEach((line, at) => {
    let column = 0;
    for (const cell of line.cells) {
      if (cell.ariaColIndex) column = Number(cell.ariaColIndex) - 1;
      else while (column in rows[at].cells) column++;
      const { colSpan = 1, rowSpan = 1 } = /** @type {HTMLTableCellElement} */ (cell);
      const [across, down] = [Math.min(Number(cell.ariaColSpan) || colSpan, 1000), Number(cell.ariaRowSpan) || rowSpan];
      const values = valuesOf(cell);
      const width = Math.max(across, values.length);
      for (const row of rows.slice(at, at + (down || rows.length)))
        for (let step = 0; step < width; step++) row.cells[column + step] = values[step] ?? values[0];
      column += width;
    }
    rows[at].banner = line.cells.length === 1 && new Set(Object.values(rows[at].cells)).size === 1;
  });
  return rows;
}

/**
 * Under a table that is only headings, the rows may be plain boxes whose children line up with its columns.
 * @param {Element} table
 * @param {Element[]} headings
 * @returns {Line[]}
 */
function unmarkedLines(table, headings) {
  const lefts = headings.map((cell) => cell.getBoundingClientRect().left);
  const lined = (/** @type {Element} */ row) => row.childElementCount > 1 && row.childElementCount >= lefts.length - 1 &&
    [...row.children].every((cell, at) => Math.abs(cell.getBoundingClientRect().left - lefts[at]) < SEAM / 2);
  const next = closest(table, (at) => at.nextElementSibling !== null)?.nextElementSibling;
  if (!next || next.getBoundingClientRect().top - table.getBoundingClientRect().bottom > SEAM) return [];
  return outermost(next, lined).filter((row) => isDrawn(row) && !row.closest(TABLES))
    .map((element) => ({ element, cells: [...element.children], box: boxOf(element), index: null }));
}

/** @param {Element[]} parts */
export function tableOf(parts) {
  const lines = parts.flatMap(linesOf);
  if (lines.length && lines.every((line) => isHeading(line.element, line.cells)))
    lines.push(...unmarkedLines(parts[0], lines[lines.length - 1].cells));
  const { head, data, foot } = joined(lines);
  const declared = (/** @type {"ariaRowCount" | "ariaColCount"} */ count) => Number(parts.find((part) => part[count])?.[count]) || null;
  return {
    head: laidOut(head, headingsOf),
    rows: laidOut(data, (cell) => [cellValue(cell)]),
    foot: laidOut(foot, (cell) => [cellValue(cell)]),
    declared: declared("ariaRowCount"),
    columns: declared("ariaColCount"),
  };
}
