// Calendars and dates as they are drawn. A month is a run of cells that count from 1 to its last day.
import { closest, isDisabled } from "../dom/controls.js";
import { childrenOf, isWithin, parentOf, squeeze, styleOf } from "../dom/dom.js";
import { textOf } from "../dom/text.js";
import { descendants, isDrawn, lineage } from "./shell.js";

const LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs tr ru uk id".split(" ");
const PRESSABLE = "button,a,[role=button]";

/** @type {Map<string, number> | null} */
let months = null;

/** The browser's own names of the months, the page's language first. @param {string} word */
function monthNamed(word) {
  if (!months) {
    months = new Map();
    const own = /^[a-z]{2,3}(-[a-z]{2})?$/i.test(document.documentElement.lang) ? [document.documentElement.lang] : [];
    for (const language of new Set([...own, navigator.language, ...LANGUAGES])) {
      for (const options of /** @type {Intl.DateTimeFormatOptions[]} */ ([{ month: "long" }, { month: "short" }, { month: "long", day: "numeric" }])) {
        const format = new Intl.DateTimeFormat(language, { ...options, calendar: "gregory" });
        for (let month = 1; month <= 12; month++) {
          const name = format.formatToParts(new Date(2001, month - 1, 15)).find((part) => part.type === "month")?.value.toLowerCase().replace(".", "");
          if (name && /^\p{L}{2,}$/u.test(name) && !months.has(name)) months.set(name, month);
        }
      }
    }
  }
  return months.get(word.toLowerCase());
}

/**
 * The numbers in a date's text, in order, with a month's name as its number.
 * @param {string} text
 */
export function numbersIn(text) {
  return (text.match(/\d+|[\p{L}\p{M}]{2,}/gu) ?? []).flatMap((token) => (/^\d/.test(token) ? Number(token) : monthNamed(token) ?? []));
}

/** Counted in months from the year 0. @type {(numbers: number[], day?: number) => number | null} */
const monthAmong = (numbers, day) => {
  const rest = numbers.filter((number) => number !== day);
  const [year, small] = [rest.find((number) => number > 999 && number < 10000), new Set(rest.filter((number) => number >= 1 && number <= 12))];
  return year && small.size === 1 ? year * 12 + [...small][0] - 1 : null;
};

/** What a day's cell says about itself. @type {(cell: Element, day: number) => number | null} */
const monthOfCell = (cell, day) => {
  const parts = [...lineage(cell, 3).filter((at) => squeeze(at.textContent ?? "").length < 40), ...cell.querySelectorAll("*")];
  for (const { name, value } of parts.flatMap((part) => [...part.attributes])) {
    if (!/^(aria-label|title|datetime|data-)/.test(name) || value.length > 90) continue;
    const numbers = numbersIn(/\d{4}-\d\d-\d\d/.exec(value)?.[0] ?? value);
    const month = numbers.includes(day) ? monthAmong(numbers, day) : null;
    if (month) return month;
  }
  return null;
};

/** What is written over a month, its drop-downs and its field for the year included. @type {(days: Element[], popup: Element) => number | null} */
const monthOfHeading = (days, popup) => {
  const boxes = days.map((day) => day.getBoundingClientRect());
  const [top, left, right] = [boxes[0].top, Math.min(...boxes.map((box) => box.left)), Math.max(...boxes.map((box) => box.right))];
  const words = descendants(popup).flatMap((element) => {
    const box = element.getBoundingClientRect();
    if (box.bottom > top + 2 || box.right < left || box.left > right || !isDrawn(element) || element.closest("th:not([colspan]),[role=columnheader]")) return [];
    if (element instanceof HTMLSelectElement) return [{ top: box.top, text: element.selectedOptions[0]?.label ?? "" }];
    const text = element instanceof HTMLInputElement ? element.value : childrenOf(element).map((node) => (node instanceof Text ? node.data : " ")).join("");
    return text.trim() ? [{ top: box.top, text }] : [];
  });
  // Line by line from the days upwards, since a title above may spell out the chosen date.
  for (const line of words.sort((a, b) => b.top - a.top)) {
    const month = monthAmong(numbersIn(words.filter((word) => Math.abs(word.top - line.top) < 14).map((word) => word.text).join(" ")));
    if (month) return month;
  }
  return null;
};

/**
 * @param {Element[]} popups
 * @returns {{month: number, days: Element[], popup: Element}[]}
 */
export function monthsIn(popups) {
  return popups.flatMap((popup) => {
    const cells = descendants(popup).flatMap((element) => {
      const own = childrenOf(element).map((node) => (node instanceof Text ? node.data : "")).join("").trim();
      return /^\d\d?\.?$/.test(own) && isDrawn(element) ? [{ element, number: parseInt(own, 10) }] : [];
    });
    const found = [];
    for (let start = 0; start < cells.length; start++) {
      if (cells[start].number !== 1 || cells[start - 1]?.number === 0) continue;
      /** @type {Element[]} */
      const days = [];
      // A week's number may stand between two days.
      for (let at = start, skipped = 0; at < cells.length && skipped < 2; at++) {
        const leads = cells[at + 1]?.number === cells[at].number;
        if (cells[at].number === days.length + 1 && !leads) [days[days.length], skipped] = [cells[at].element, 0];
        else skipped++;
      }
      if (days.length < 28 || days.length > 31) continue;
      const month = monthOfCell(days[19], 20) ?? monthOfHeading(days, popup);
      if (!month || new Date(Math.floor(month / 12), (month % 12) + 1, 0).getDate() !== days.length) continue;
      found.push({ month, days: days.map(cellAround), popup });
      start = cells.findIndex((cell) => cell.element === days[days.length - 1]);
    }
    return found;
  });
}

/** The number may be in a span that lets the pointer through. @param {Element} number */
function cellAround(number) {
  const text = number.textContent;
  const chain = lineage(number, 4).filter((at) => at.textContent?.trim() === text?.trim());
  return chain.find((at) => at.matches(`${PRESSABLE},td,[role=gridcell],[role=option]`)) ?? number;
}

/** @param {Element} day */
export function isBlocked(day) {
  return isDisabled(day) || styleOf(day).cursor === "not-allowed" || styleOf(day).pointerEvents === "none";
}

/** @type {(month: number, day: number) => string} */
export const isoOf = (month, day) =>
  `${String(Math.floor(month / 12)).padStart(4, "0")}-${String((month % 12) + 1).padStart(2, "0")}-${String(day).padStart(2, "0")}`;

/**
 * The small controls above the days, each with a guess at how many months it turns. Pressing one settles that.
 * @param {{days: Element[], popup: Element}} shown
 */
export function arrowsOf({ days, popup }) {
  const top = days[0].getBoundingClientRect().top;
  const candidates = descendants(popup).filter((element) => {
    const box = element.getBoundingClientRect();
    if (box.bottom > top + 2 || box.width > 90 || !isDrawn(element) || isDisabled(element) || element.matches("input,select")) return false;
    const invites = element.matches(PRESSABLE) || (styleOf(element).cursor === "pointer" && styleOf(parentOf(element) ?? element).cursor !== "pointer");
    return invites && !numbersIn(textOf(element)).length && !closest(element, (at) => at.role === "combobox");
  });
  const outermost = candidates.filter((arrow) => !candidates.some((outer) => outer !== arrow && isWithin(arrow, outer)));
  const tops = outermost.map((element) => Math.round(element.getBoundingClientRect().top));
  // Seven in a row are the days of the week.
  const arrows = outermost.filter((_, at) => tops.filter((other) => other === tops[at]).length < 7)
    .map((element) => ({ element, x: element.getBoundingClientRect().left })).sort((a, b) => a.x - b.x);
  const frame = popup.getBoundingClientRect();
  return arrows.map(({ element, x }, at) => {
    const says = `${element.ariaLabel ?? ""} ${element.getAttribute("title") ?? ""} ${element.textContent}`.trim();
    const fromEnd = arrows.length - 1 - at;
    const byPlace = arrows.length === 4 ? [-12, -1, 1, 12][at] : fromEnd === 0 ? 1 : fromEnd === 1 ? -1 : 0;
    const way = /prev|last|[‹«<←]/i.test(says) ? -1 : /next|[›»>→]/i.test(says) ? 1 : 0;
    const size = /year/i.test(says) || (arrows.length === 4 && Math.abs(byPlace) === 12) ? 12 : 1;
    return { element, key: says || String(Math.round((x - frame.left) / 12)), guess: way ? way * size : byPlace };
  });
}

/** A field or a drop-down for the year, which saves paging. @param {{month: number, popup: Element}} shown */
export function yearFieldOf({ month, popup }) {
  const year = String(Math.floor(month / 12));
  return descendants(popup).find((element) => element.checkVisibility() &&
    (element instanceof HTMLSelectElement ? element.selectedOptions[0]?.label.trim() : element instanceof HTMLInputElement && element.value) === year);
}

/**
 * Each segment with what it stands for, told by its range and its place.
 * @param {Element[]} segments
 */
export function readSegments(segments) {
  const limits = segments.map((segment) => Number(segment.ariaValueMax));
  return segments.map((element, at) => {
    const text = squeeze((element instanceof HTMLInputElement ? element.value : element.textContent ?? "").replace(/\p{Cf}/gu, ""));
    const most = limits[at];
    const kind = most === 59 ? (limits[at - 1] === 59 ? "second" : "minute") : limits[at + 1] === 59 ? "hour" : most > 999 ? "year"
      : most >= 28 && most <= 31 ? "day" : !most || most < 12 || element.ariaValueMin === "0" ? "period" : "month";
    const number = /^\d+$/.test(text) ? Number(text) : kind === "month" ? monthNamed(text) ?? null : null;
    return { element, kind, text, number };
  });
}
