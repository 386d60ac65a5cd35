// The one list that a step is reading or searching: a table, the matches of a target, or a feed.
import { recall, refuse } from "../act/aim.js";
import { CONTROL_SELECTOR, closest, isDisabled } from "../dom/controls.js";
import { isWithin, parentOf, reading, squeeze, styleOf } from "../dom/dom.js";
import { nextFrame } from "../dom/motion.js";
import { entryOf } from "../map/refs.js";
import { boxOf, partsOf, tableOf } from "./table.js";
import { marksOf } from "./cells.js";
import { matchesOf, valuesOf } from "./items.js";
import { advance, layoutOf, scrollerOf, viewTop } from "./scroll.js";
import { textOf } from "../dom/text.js";

const BUSY = "[aria-busy=true],[role=progressbar]:not([aria-valuenow]),progress:indeterminate";
const FEWEST_IN_A_FEED = 4;

/**
 * @typedef {object} Request
 * @property {string} [ref] A table.
 * @property {import("./items.js").Wanted} [items]
 * @property {Record<string, import("./items.js").Wanted>} [fields]
 * @property {boolean} [marks]
 * @property {number} most
 */

/** @type {Request} */
let request = { most: 0 };
/** The table, or what holds a feed's rows. @type {Element | null} */
let held = null;
/** @type {Element[]} */
let drawn = [];
/** @type {import("./scroll.js").Layout | null} */
let layout = null;
/** @type {Map<Element, {left: number, top: number}>} */
let scrolled = new Map();

/** @param {Request & {structure?: string}} given */
export function openList(given) {
  const entry = given.ref ? recall({ ref: given.ref, structure: given.structure }) : null;
  if (entry && "problem" in entry) return entry;
  [request, held, drawn, scrolled] = [given, entry?.element ?? null, [], new Map()];
  return readList();
}

function fromTable() {
  if (!held?.isConnected) return refuse("changed", "the table was replaced while it was read");
  const parts = partsOf(held);
  if (!parts) return refuse("ambiguous", "it holds several tables");
  if (!parts.length) return refuse("not_a_table", "it is not a table");
  return { ...tableOf(parts), holder: parts[0] };
}

/** @param {import("./items.js").Wanted} wanted */
function fromItems(wanted) {
  const items = matchesOf(wanted);
  if (items.every((item) => styleOf(item).position === "absolute")) items.sort((a, b) => boxOf(a).top - boxOf(b).top);
  /** @type {import("./table.js").Row[]} */
  const rows = [];
  for (const element of items.slice(0, request.most + 1)) {
    rows.push({ element, index: null, cells: {} });
    for (const [name, field] of Object.entries(request.fields ?? {})) {
      const values = valuesOf(element, field);
      if (values.length > 1)
        return refuse("ambiguous", `the field ${JSON.stringify(name)} fits ${values.length} different things in match ${rows.length}`);
      rows[rows.length - 1].cells[name] = values[0] ?? null;
    }
  }
  const size = Number(items[0]?.ariaSetSize);
  const declared = size && Number(items.at(-1)?.ariaPosInSet) - Number(items[0].ariaPosInSet) === items.length - 1 ? size : null;
  return { head: [], rows, foot: [], declared, columns: null, holder: items[0] && parentOf(items[0]) };
}

/** The rows that are drawn now, and the signs that they are not all. */
export function readList() {
  return reading(() => {
    const list = request.items ? fromItems(request.items) : fromTable();
    if ("problem" in list) return list;
    if (list.rows.length > request.most) return { count: list.rows.length };
    const middle = list.rows[list.rows.length >> 1]?.element;
    const scroller = middle && scrollerOf(middle);
    const stays = (/** @type {Element} */ row) => !isWithin(row, scroller) ||
      [row, parentOf(row) ?? row].some((at) => styleOf(at).position === "sticky" && styleOf(at).bottom !== "auto");
    drawn = list.rows.map((row) => row.element).filter((row) => !stays(row));
    const moving = new Set(drawn);
    const origin = scroller ? viewTop(scroller) - scroller.scrollTop : 0;
    const plainRow = (/** @type {import("./table.js").Row} */ { element, ...row }) => ({
      ...row,
      top: moving.has(element) ? Math.round(boxOf(element).top - origin) : null,
      marks: request.marks ? marksOf(element) : [],
    });
    const { holder } = list;
    const spinners = holder ? [...holder.querySelectorAll(BUSY)].filter((sign) => sign.checkVisibility({ visibilityProperty: true, opacityProperty: true })) : [];
    layout = drawn.length ? layoutOf(drawn, scroller) : null;
    return {
      count: list.rows.length,
      head: list.head.map((row) => row.cells),
      rows: list.rows.map(plainRow),
      foot: list.foot.map(plainRow),
      declared: list.declared,
      columns: list.columns,
      // A spinner in one row of many is that row's state.
      busy: closest(holder ?? null, (at) => at.ariaBusy === "true") !== null ||
        spinners.some((sign) => !list.rows.some((row) => !row.banner && row.element.contains(sign))),
      above: layout?.above ?? 0,
      below: layout?.below ?? 0,
      wide: Boolean(layout?.sideScroller),
      scrolls: Boolean(layout && scroller.scrollHeight > scroller.clientHeight + 1),
      scripted: document.scripts.length > 0,
    };
  });
}

/**
 * Scroll the list, and say whether it moved.
 * @param {"top" | "down" | "left" | "right" | "back"} to
 */
export async function moveList(to) {
  const scroller = to === "left" || to === "right" ? layout?.sideScroller : layout?.scroller;
  let moved = false;
  if (to === "back") for (const [element, place] of scrolled) element.scrollTo({ ...place, behavior: "instant" });
  else if (scroller?.isConnected === false) return { moved: true }; // It was replaced, so there is something new to read.
  else if (layout && scroller) {
    const { scrollLeft: left, scrollTop: top } = scroller;
    if (!scrolled.has(scroller)) scrolled.set(scroller, { left, top });
    const onward = styleOf(scroller).direction === "rtl" ? -0.6 : 0.6;
    if (to === "down") advance(layout);
    else scroller.scrollTo({ ...(to === "top" ? { top: 0 } : { left: to === "left" ? 0 : left + scroller.clientWidth * onward }), behavior: "instant" });
    moved = scroller.scrollLeft !== left || scroller.scrollTop !== top;
  }
  // Scroll handlers run with the next frame, and may leave the drawing to the one after.
  await nextFrame();
  await nextFrame();
  return { moved };
}

/** @param {Element} holder */
function rowsIn(holder) {
  const rows = [...holder.children].filter((child) => child.textContent?.trim() && child.checkVisibility());
  const alike = rows.filter((row) => row.localName === rows[rows.length >> 1].localName);
  return alike.map((row) => ({ row, top: boxOf(row).top })).sort((a, b) => a.top - b.top).map(({ row }) => row);
}

/**
 * Find the list that scrolls and has the most rows with one of these elements in them; with none, the most rows.
 * Gives a text that changes when its rows do.
 * @param {{refs: string[] | null, fresh: boolean}} given
 */
export function openFeed({ refs, fresh }) {
  return reading(() => {
    /** @type {Map<Element, Set<Element>>} */
    const lists = new Map();
    for (const ref of refs ?? [])
      for (let at = entryOf(ref)?.element, holder; at && (holder = parentOf(at)); at = holder) lists.set(holder, (lists.get(holder) ?? new Set()).add(at));
    if (!refs) for (const holder of document.querySelectorAll("body *")) if (holder.childElementCount >= FEWEST_IN_A_FEED) lists.set(holder, new Set(holder.children));
    if (fresh) scrolled = new Map();
    for (const [holder, kin] of [...lists].sort((a, b) => b[1].size - a[1].size).slice(0, 5)) {
      const rows = kin.size >= FEWEST_IN_A_FEED ? rowsIn(holder) : [];
      if (rows.length < FEWEST_IN_A_FEED || !document.scripts.length) continue;
      const scroller = scrollerOf(rows[0]);
      const last = rows[rows.length - 1];
      const fills = boxOf(last).bottom - boxOf(rows[0]).top > scroller.clientHeight / 2;
      if (!fills || scroller.scrollHeight <= scroller.clientHeight + 1) continue;
      [drawn, layout] = [rows, layoutOf(rows, scroller)];
      return { rows: `${rows.length} ${Math.round(layout.reach)}`, hollow: layout.above + layout.below > 0, height: scroller.scrollHeight };
    }
    return null;
  });
}

/** Whether these elements are all parts of one table. @param {string[]} refs */
export function isOneTable(refs) {
  return reading(() => {
    const parts = refs.map((ref) => entryOf(ref)?.element).map((element) => (element && partsOf(element)) ?? []);
    return parts.every((each) => each.length > 0 && parts[0].includes(each[0]));
  });
}

/** @param {Element} element */
function isInRow(element) {
  const rows = new Set(drawn.filter((row) => !(row.matches("tr") && row.childElementCount === 1 && drawn[0].childElementCount > 1)));
  return closest(element, (at) => rows.has(at)) !== null;
}

/** Pagers are often switched off by their looks alone. @param {Element} control */
function isSwitchedOff(control) {
  const { pointerEvents, cursor } = styleOf(control);
  return isDisabled(control) || pointerEvents === "none" || cursor === "not-allowed" || [control, parentOf(control)].some((at) =>
    at?.hasAttribute("disabled") || [...(at?.classList ?? [])].some((name) => /^([\w-]*[_-])?disabled$/.test(name)));
}

/** @param {string[]} refs */
export function pagerControls(refs) {
  return reading(() => refs.map((ref) => {
    const control = entryOf(ref)?.element;
    return control ? { inRow: isInRow(control), off: isSwitchedOff(control) } : { inRow: true, off: true };
  }));
}

/** The number of the page after this one, if a row of page numbers offers it. */
export function nextPageNumber() {
  return reading(() => {
    for (const control of document.querySelectorAll(CONTROL_SELECTOR)) {
      const text = squeeze(control.textContent ?? "");
      if (!/^\d{1,4}$/.test(text) || !control.checkVisibility() || isInRow(control)) continue;
      const item = closest(control, (at) => squeeze(parentOf(at)?.textContent ?? "") !== text);
      const before = item?.previousElementSibling;
      if (!before || textOf(before) !== String(Number(text) - 1)) continue;
      const inner = before.matches(CONTROL_SELECTOR) ? before : before.querySelector(CONTROL_SELECTOR);
      if (!inner || isDisabled(inner) || [before, inner].some((at) => at.matches("[aria-current]:not([aria-current=false]),.active,.current"))) return text;
    }
    return null;
  });
}
