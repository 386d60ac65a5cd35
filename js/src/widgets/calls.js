// What the widget drivers ask of the page. These calls look, focus and scroll; the drivers send the input.
import { recall, refuse, reveal, unusable } from "../act/aim.js";
import { NO_SCOPE } from "../map/context.js";
import { closest, isControl, isReadonly, listening, takesText } from "../dom/controls.js";
import { allRoots } from "../dom/discovery.js";
import { isWithin, reading, styleOf } from "../dom/dom.js";
import { deepFocus } from "../map/extract.js";
import { elementAt, inViewport, pointOn } from "../dom/geometry.js";
import { arm, nameFor } from "../act/guard.js";
import { identify } from "../dom/hints.js";
import { nextFrame } from "../dom/motion.js";
import { entryOf, lend } from "../map/refs.js";
import { roleOf } from "../dom/roles.js";
import { textOf } from "../dom/text.js";
import { arrowsOf, isBlocked, monthsIn, numbersIn, readSegments, yearFieldOf } from "./calendar.js";
import { editorAt, editorText, exchange } from "./editor.js";
import { GRIDS, captionOf, cellText, cellUnder, drawnBelow, hasColumn, listAround, orderIn, rowsNamed, rowsOf, virtualScroller } from "./grid.js";
import { inMotion, lingers, skipMotion, skippable } from "./motion.js";
import { patternOf } from "./patterns.js";
import { expanderOf, isChosen, isOff, itemsIn, layersNow, popupsOf, scrollerOf } from "./popup.js";
import { TEXT_INPUT, chipsIn, chosenIn, descendants, hasPopup, inLayer, isDrawn, lineage, runsIn, segmentsIn, shellOf, twinOf } from "./shell.js";

/** @type {{field: Element, shell: Element, before: Set<Element>, around: Element[], inPlace: boolean}} The widget being driven. */
let current;
/** @type {Element[]} The parts that Python has been told of. */
let parts = [];
/** @type {WeakMap<Element, number>} */
let ids = new WeakMap();
/** @type {{holder: Element, captions: string[]} | null} */
let list = null;

/** @param {Element | null | undefined} element */
function idOf(element) {
  if (!element) return null;
  if (!ids.has(element)) ids.set(element, parts.push(element) - 1);
  return ids.get(element);
}

/** @param {Element} element */
const isTypable = (element) => takesText(element) && !isReadonly(element) && element.checkVisibility({ visibilityProperty: true });

/** @type {(one: Element, other: Element) => boolean} */
const overlaps = (one, other) => {
  const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
  return a.left < b.right - 2 && b.left < a.right - 2 && a.top < b.bottom - 2 && b.top < a.bottom - 2;
};

/** @param {Element} field */
function take(field) {
  const pattern = patternOf(field);
  const shell = pattern === "editor" ? editorAt(field)?.surface ?? field : /^(popup|text)$/.test(pattern) ? shellOf(field) : field;
  const before = /^(popup|text|cell)$/.test(pattern) ? layersNow() : new Set();
  current = { field: pattern === "editor" ? editorAt(field)?.field ?? field : field, shell, before, around: lineage(shell, 4), inPlace: pattern === "list" };
  const heard = closest(field, (at) => listening.key.has(at) || listening.edit.has(at) || listening.pointer.has(at)) !== null || listening.edit.has(document);
  return { pattern, field: idOf(current.field), typable: isTypable(field), placeholder: field.getAttribute("placeholder") ?? "", heard, keyed: listening.key.has(field) };
}

/** @param {{ref: string, structure?: string}} request */
function widgetBegin(request) {
  const entry = recall(request);
  if ("problem" in entry) return entry;
  [parts, ids] = [[], new WeakMap()];
  const taken = reading(() => unusable(entry.element, false) ?? take(entry.element));
  if ("problem" in taken) return taken;
  const shown = reveal(taken.pattern === "slider" ? lineage(entry.element, 3).find(isDrawn) ?? entry.element : current.shell);
  // A shell may be all chips and buttons, and an open list may lie over it.
  const blocked = "problem" in shown && shown.problem === "covered" && !reading(() => surfaceOf() || (taken.pattern === "popup" && itemsIn(popupsNow()).length));
  return blocked ? shown : taken;
}

/** Some pages build a field anew when its value changes. */
function refresh() {
  if (current.field.isConnected) return;
  const { field, around } = current;
  const alike = around.find((at) => at.isConnected)?.querySelectorAll(field.role ? `[role="${CSS.escape(field.role)}"]` : field.localName);
  const again = (field.id && document.getElementById(field.id)) || (alike?.length === 1 && alike[0]);
  if (again) Object.assign(current, { field: again, shell: shellOf(again) });
}

function popupsNow() {
  return current.inPlace ? [current.field] : popupsOf(current.field, current.shell, current.before);
}

/** Where a press opens the widget: its field, or else a bare spot of its shell. */
function surfaceOf() {
  const { field, shell } = current;
  const box = shell.getBoundingClientRect();
  const own = field.getBoundingClientRect();
  if (elementAt(own.left + own.width / 2, own.top + own.height / 2) === field) return field;
  for (const across of [0.5, 0.7, 0.3, 0.85, 0.95, 0.05]) {
    const hit = elementAt(box.left + box.width * across, box.top + Math.min(box.height / 2, 20));
    const button = closest(hit, (at) => at === shell || at === field || at.matches("button,a,[role=button]"));
    // A field that only holds the focus is drawn by a control that fills its shell.
    const stands = button && isWithin(button, shell) && button.getBoundingClientRect().width > box.width * 0.8;
    if (hit && (button === shell || button === field || stands)) return hit;
  }
  return "x" in pointOn(field) ? field : null;
}

/** The button in or right beside the shell that opens a list or a calendar. */
function openerOf() {
  const { field, shell } = current;
  const edge = shell.getBoundingClientRect();
  const buttons = [...(lineage(shell, 3).at(-1)?.querySelectorAll("button,[role=button]") ?? [])].filter((button) => {
    const box = button.getBoundingClientRect();
    return button !== field && isDrawn(button) && box.top < edge.bottom && box.bottom > edge.top && box.left < edge.right + 12 && box.right > edge.left - 12;
  });
  return buttons.find((button) => hasPopup(button) || button.hasAttribute("aria-expanded"));
}

/** @param {Element[]} popups */
function common(popups) {
  const { field, shell } = current;
  const focus = deepFocus();
  const inner = [...popups, shell].flatMap((part) => [...part.querySelectorAll(TEXT_INPUT)]).filter((input) => isTypable(input) && isDrawn(input));
  const search = isTypable(field) ? field : inner[0];
  const inputs = [...new Set([field, ...shell.querySelectorAll(TEXT_INPUT)])]
    .filter((input) => input instanceof HTMLInputElement && (input === field || isDrawn(input)) && !inLayer(input, shell));
  return {
    gone: !field.isConnected, open: popups.length > 0, field: idOf(field), surface: idOf(surfaceOf()), opener: idOf(openerOf()),
    moving: inMotion(popups) || lingers(), skippable: skippable(popups).length > 0,
    expanded: lineage(field, 3).find((at) => at.ariaExpanded)?.ariaExpanded === "true",
    focus: idOf(focus && [shell, ...popups].some((part) => isWithin(focus, part)) ? focus : null),
    search: idOf(search), query: search instanceof HTMLInputElement ? search.value : "",
    inputs: inputs.map((input) => ({ id: idOf(input), text: /** @type {HTMLInputElement} */ (input).value })),
    shown: current.inPlace ? [] : runsIn(field, shell).map(({ text }) => text),
  };
}

/** @type {Record<string, () => object>} */
const VIEWS = {
  choice() {
    const { field, shell, inPlace } = current;
    const popups = popupsNow();
    const items = itemsIn(popups);
    const twin = twinOf(field);
    const chosen = chosenIn(twin);
    const scroller = items.length ? scrollerOf(items[items.length - 1].element) : null;
    const many = "[aria-multiselectable=true]";
    return {
      ...common(popups),
      chips: inPlace ? [] : chipsIn(field, shell).map(({ text, remover }) => ({ text, remover: idOf(remover) })),
      twin: chosen ?? [],
      multiple: (twin instanceof HTMLSelectElement && twin.multiple) || popups.some((popup) => popup.matches(many) || popup.querySelector(many)),
      // Its twin or its chips say what it holds, unless some are folded into a count.
      shows: chosen !== null || (!inPlace && chipsIn(field, shell).length > 0 && !runsIn(field, shell).some(({ text }) => /^\+\s*\d/.test(text))),
      loading: popups.some((popup) => popup.matches("[aria-busy=true]") || popup.querySelector("[aria-busy=true],[role=progressbar]")),
      scroller: idOf(scroller && popups.some((popup) => isWithin(scroller, popup) || (isWithin(popup, scroller) && !isWithin(shell, scroller))) ? scroller : null),
      items: items.map((item) => ({
        id: idOf(item.caption), role: item.role, names: item.names, chosen: isChosen(item) ?? null, disabled: isOff(item),
        left: item.caption.getBoundingClientRect().left, list: idOf(item.element.closest("[role=menu],[role=listbox],ul")),
        expander: item.role === "treeitem" && item.element.ariaExpanded === "false" ? idOf(expanderOf(item)) : null,
      })),
    };
  },
  calendar() {
    const popups = popupsNow();
    const [state, months] = [common(popups), monthsIn(popups)];
    const lastDay = months.at(-1)?.days.at(-1)?.getBoundingClientRect().top ?? 0;
    const buttons = popups.flatMap((popup) => [...popup.querySelectorAll("button,[role=button]")])
      .filter((button) => isDrawn(button) && button.getBoundingClientRect().top > lastDay + 8 && /^\p{L}/u.test(textOf(button)));
    return {
      ...state,
      numbers: numbersIn([...state.inputs.map(({ text }) => text), ...state.shown].join(" ")),
      months: months.map(({ month, days }) => ({ month, days: days.map((day) => (isBlocked(day) ? null : idOf(day))) })),
      arrows: months.length ? arrowsOf(months[0]).map(({ element, key, guess }) => ({ id: idOf(element), key, guess })) : [],
      year: idOf(months.length ? yearFieldOf(months[0]) : null),
      buttons: buttons.map((button) => ({ id: idOf(button), text: textOf(button) })),
    };
  },
  segments: () => ({ segments: readSegments(segmentsIn(current.field)).map(({ element, ...segment }) => ({ id: idOf(element), ...segment })) }),
  slider() {
    const { field } = current;
    const number = (/** @type {string} */ aria, /** @type {string} */ native) =>
      parseFloat(field.getAttribute(`aria-value${aria}`) ?? String(Reflect.get(field, native)));
    return { now: number("now", "value"), least: number("min", "min"), most: number("max", "max"), field: idOf(field) };
  },
  editor: () => ({ ...editorText({ field: current.field, surface: current.shell }), fed: current.field !== current.shell, gone: !current.field.isConnected }),
  cell() {
    const { field } = current;
    const focus = deepFocus();
    const fields = descendants(field).filter((inner) => inner.matches("input,textarea,select,[role=combobox],[contenteditable=true]") && inner.checkVisibility());
    // A larger editor opens over the grid.
    const above = focus && isTypable(focus) && isDrawn(focus) && (overlaps(focus, field) || popupsNow().some((popup) => isWithin(focus, popup))) ? focus : null;
    const editor = fields.find((inner) => inner === focus) ?? fields[0] ?? above ?? (isTypable(field) ? field : null);
    const kind = !editor ? "" : editor.localName === "select" ? "select" : editor.matches("[type=checkbox]") ? "box"
      : editor.matches("[type=date],[type=time],[type=datetime-local]") ? "picked" : patternOf(editor) === "popup" ? "popup" : "text";
    const native = editor instanceof HTMLSelectElement ? editor.selectedOptions[0]?.label : editor?.matches("[type=checkbox]:checked") ? "true" : kind === "box" ? "false" : null;
    const typed = editor ? Reflect.get(editor, "value") ?? textOf(editor, 10_000) : "";
    return { text: native ?? cellText(field), typed, editor: idOf(editor), kind, field: idOf(field), gone: !field.isConnected };
  },
};

/** @param {{view: string, wait?: boolean}} request */
async function widgetLook({ view, wait }) {
  if (wait) await nextFrame();
  return reading(() => {
    if (view !== "cell") refresh();
    return VIEWS[view]();
  });
}

/**
 * Give a part a ref, so that it can be authorised, aimed at and guarded like any mapped element.
 * @param {{id: number, item?: boolean}} request An `item` is its text, and is not pressed once that has changed.
 */
function widgetPart({ id, item }) {
  const element = parts[id];
  if (!element.isConnected) return refuse("changed", "it was redrawn");
  return reading(() => {
    const [ariaRole, role] = [roleOf(element), item ? "text" : "generic"];
    const ref = `w${id}`;
    lend({ ref, element, role, ariaRole, name: identify(element, role).name, scope: NO_SCOPE, headings: [] });
    const { x, y, width, height } = element.getBoundingClientRect();
    const name = isControl(element) ? identify(element, ariaRole || "clickable").name : "";
    const text = item || element.matches("button,a,[role=button]") ? textOf(element) : "";
    return { ref_id: ref, role: ariaRole || "clickable", name: name || text, text, tag: element.localName, bounds: { x, y, width, height } };
  });
}

/**
 * Focus a part and guard it, for keys. It need not be drawn, as an editor's hidden field is not.
 * @param {{ref: string, guard: import("../act/aim.js").Order, select?: boolean}} request
 */
function widgetFocus(request) {
  const entry = recall(request);
  if ("problem" in entry) return entry;
  const field = /** @type {HTMLInputElement} */ (entry.element);
  field.focus({ preventScroll: true });
  const focus = deepFocus();
  if (!focus || !isWithin(focus, field)) return refuse("focus_lost", `the focus stays on ${nameFor(focus)}`);
  if (request.select) field.select?.();
  // The name of an editor's field may tell where its cursor is.
  arm(request.guard, { ...entry, name: reading(() => identify(field, entry.role).name) }, [field]);
  return { empty: !(field.value ?? field.textContent) };
}

/** @param {{id: number, to: "start" | "next", read?: number}} request `read` is how many pixels need no second look. */
async function widgetScroll({ id, to, read = 0 }) {
  const scroller = parts[id];
  const from = scroller.scrollTop;
  scroller.scrollTo({ top: to === "start" ? 0 : from + Math.max(scroller.clientHeight * 0.85, read), behavior: "instant" });
  await nextFrame();
  return { moved: Math.abs(scroller.scrollTop - from) >= 1 };
}

/** @param {{context: string, column: string, keep?: boolean}} request `keep` is for a driver that is at work. */
function widgetRow({ context, column, keep }) {
  if (!keep) [parts, ids] = [[], new WeakMap()];
  return reading(() => {
    const grids = allRoots().flatMap((root) => [...root.querySelectorAll(GRIDS)])
      .filter((grid) => isDrawn(grid) && hasColumn(grid, column)).map(rowsOf);
    const rows = grids.flatMap((each) => rowsNamed(each, context, column));
    const scrollers = grids.flatMap((each) => {
      const scroller = virtualScroller(each);
      if (!scroller) return [];
      const [frame, boxes] = [scroller.getBoundingClientRect(), each.map(({ element }) => element.getBoundingClientRect())];
      const middle = frame.top + frame.height / 2;
      // Rows follow a scroll a moment later, or from a server.
      const drawn = boxes.some((box) => box.top <= middle) && each.some(({ cells }, at) => boxes[at].bottom >= frame.bottom - 60 && [...cells.values()].some(cellText));
      return [{ id: idOf(scroller), drawn, read: drawnBelow(each, frame.top), size: scroller.scrollHeight }];
    });
    return { rows: rows.length, cells: rows.flatMap((row) => idOf(cellUnder(row, column)) ?? []), scrollers };
  });
}

/** Note the order of the list in which a drag begins and ends; null if it is no such drag. @param {{ref: string, goal: string}} request */
function widgetList({ ref, goal }) {
  const [source, target] = [entryOf(ref)?.element, entryOf(goal)?.element];
  return reading(() => {
    const found = source && target ? listAround(source, target) : null;
    if (!found || !source || !target) return null;
    const captions = found.items.map(captionOf);
    if (new Set(captions).size < captions.length) return null;
    list = { holder: found.holder, captions };
    const [from, to] = [found.items.indexOf(found.item), found.items.findIndex((item) => item.contains(target))];
    const [a, b] = [found.item.getBoundingClientRect(), found.items[to].getBoundingClientRect()];
    const grips = (/** @type {Element} */ part) => /grab|move/.test(styleOf(part).cursor) && isDrawn(part);
    [parts, ids] = [[], new WeakMap()];
    const handle = grips(source) ? null : descendants(found.item).find(grips);
    // A little past the goal's middle, where lists make up their minds.
    const past = (/** @type {number} */ way, /** @type {number} */ size) => (Math.abs(way) < size / 2 ? 0 : way + Math.sign(way) * size * 0.2);
    const offset = [past(b.x + b.width / 2 - a.x - a.width / 2, b.width), past(b.y + b.height / 2 - a.y - a.height / 2, b.height)];
    return { captions, from, to, offset: inViewport(a) && inViewport(b) ? offset : null, handle: idOf(handle) };
  });
}

export const WIDGET_CALLS = {
  widgetBegin, widgetFocus, widgetList, widgetLook, widgetPart, widgetRow, widgetScroll,
  widgetTake: (/** @type {{id: number}} */ { id }) => reading(() => take(parts[id])),
  widgetSkip: () => reading(() => skipMotion(popupsNow())),
  widgetBlur: () => /** @type {HTMLElement | null} */ (deepFocus())?.blur(),
  widgetExchange: (/** @type {{type: "copy" | "paste", text?: string}} */ { type, text }) => exchange(current.field, type, text),
  async widgetRest() {
    const end = performance.now() + 600;
    do await nextFrame();
    while (list && inMotion([list.holder]) && performance.now() < end);
    await nextFrame();
  },
  widgetOrder: () => (list?.holder.isConnected ? reading(() => list && orderIn(list.holder, list.captions)) : null),
};
