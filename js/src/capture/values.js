// For each pattern, the value that a person's gestures have given a widget.
import { isPassword, takesText } from "../dom/controls.js";
import { isWithin, squeeze, styleOf } from "../dom/dom.js";
import { referencedBy } from "../dom/roles.js";
import { isoOf, monthsIn, numbersIn, readSegments } from "../widgets/calendar.js";
import { editorText } from "../widgets/editor.js";
import { GRIDS, captionOf, cellText, keyColumns, listAround, orderIn, rowsOf } from "../widgets/grid.js";
import { itemsIn } from "../widgets/popup.js";
import { TEXT_INPUT, chipsIn, hasPopup, inLayer, isDrawn, lineage, runsIn, segmentsIn, shellOf, twinOf } from "../widgets/shell.js";

const FORMATTING = "b,strong,i,em,u,s,a,li,h1,h2,h3,h4,blockquote,table,img[src],code,span[style]";
const STEPS = /\s*[/>›»]\s*/;

/** @typedef {{holder?: Element, kind: string, value: string, [more: string]: unknown}} Found */
/**
 * @typedef {object} Reader
 * @property {Element} field
 * @property {Element} shell
 * @property {boolean} certain It is a widget for sure, so it is described before the first gesture changes it.
 * @property {boolean} [opens]
 * @property {boolean} [gripped] The press is on what invites a drag.
 * @property {(popups: Element[]) => Found | null | undefined} read Null for no value; undefined to keep the last one.
 * @property {(event: Event, source: Element, popups: Element[]) => void} [note]
 * @property {(key: string) => boolean} [takes] Whether the key is the widget's, even if the value stays.
 * @property {(hasValue: boolean) => boolean} [once] Whether another press begins another use.
 */

/** @param {Event} event */
const keyOf = (event) => (event.type === "keydown" ? /** @type {KeyboardEvent} */ (event).key : "");
/** @param {number | null} number */
const two = (number) => String(number).padStart(2, "0");

/**
 * The ISO form of what a date field shows. The days that were pressed, or else the months in view, tell day from month.
 * @param {string} text
 * @param {string[]} pressed
 * @param {Set<number>} months
 */
function isoIn(text, pressed, months) {
  const clocks = [...text.matchAll(/(\d\d?):(\d\d)(:\d\d)?\s*([ap]m)?/gi)];
  const numbers = numbersIn(clocks.reduce((rest, [clock]) => rest.replace(clock, " "), text));
  const wanted = numbers.length > 3 ? 2 : 1;
  let days = pressed.slice(-wanted).sort();
  const shows = (/** @type {string} */ day) => day.split("-").slice(1).every((part) => numbers.includes(Number(part)));
  if (days.length < wanted || !days.every(shows)) {
    if (numbers.length !== wanted * 3) return null;
    days = [numbers.slice(0, 3), numbers.slice(3)].slice(0, wanted).map(([a, b, c]) => {
      const readings = (a > 999 ? [[a, b, c]] : c > 999 ? [[c, a, b], [c, b, a]] : []).filter(([, month, day]) => month >= 1 && month <= 12 && day >= 1 && day <= 31);
      const likely = readings.length > 1 && a !== b ? readings.filter(([year, month]) => months.has(year * 12 + month - 1)) : readings.slice(0, 1);
      return likely.length === 1 ? isoOf(likely[0][0] * 12 + likely[0][1] - 1, likely[0][2]) : "";
    });
  }
  if (!days.every(Boolean) || (clocks.length && clocks.length !== wanted)) return null;
  return days.map((day, at) => {
    if (!clocks.length) return day;
    const [, hour, minute, second, half] = clocks[at];
    return `${day}T${two(half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour))}:${minute}${second ?? ""}`;
  }).join("/");
}

/**
 * A select, an autocomplete, a tag box, a menu of radio items or a date picker: what opens from it tells which.
 * @param {Element} field
 * @returns {Reader}
 */
export function choiceReader(field) {
  const shell = shellOf(field);
  const inputs = () => [...new Set([field, ...shell.querySelectorAll(TEXT_INPUT)])]
    .flatMap((input) => (input instanceof HTMLInputElement && (input === field || isDrawn(input)) && !inLayer(input, shell) && input.value ? input.value : []));
  const runs = () => runsIn(field, shell).map(({ text }) => text);
  const chips = () => chipsIn(field, shell).map(({ text }) => text);
  const [textAtFirst, chipsAtFirst, runsAtFirst] = [[...inputs(), ...runs()].join(" "), chips(), runs()];
  const declared = hasPopup(field) || field.hasAttribute("aria-expanded") || field.hasAttribute("readonly");
  /** @type {Set<string>} */
  const labels = new Set();
  /** @type {Set<string>} Each text that the field has held. */
  const written = new Set();
  /** @type {Set<number>} */
  let months = new Set();
  /** @type {string[]} */
  const days = [];
  /** @type {string[]} What was pressed since the list opened. */
  let trail = [];
  /** @type {string[]} */
  let ticked = [];
  let [picked, several, typed, radio, entered] = [false, false, "", "", false];

  /** @param {Element[]} popups */
  const survey = (popups) => {
    const shown = monthsIn(popups);
    if (shown.length) months = new Set(shown.map(({ month }) => month));
    const items = months.size ? [] : itemsIn(popups);
    for (const item of items) for (const name of item.names) labels.add(name);
    const many = popups.some((popup) => popup.matches("[aria-multiselectable=true]") || popup.querySelector("[aria-multiselectable=true]"));
    if (many) ticked = [...ticked.filter((label) => !items.some(({ names }) => names[0] === label)),
      ...items.filter(({ element }) => element.ariaSelected === "true").map(({ names }) => names[0])];
    several ||= many;
    return { shown, items };
  };

  return {
    field, shell, opens: true, certain: hasPopup(field),
    once: (hasValue) => hasValue && !several && !months.size && !chips().length,
    note(event, source, popups) {
      const key = keyOf(event);
      if (event.type === "input" && takesText(source)) [picked, typed] = [false, /** @type {HTMLInputElement} */ (source).value];
      for (const piece of typed.split(",")) written.add(piece.trim().toLowerCase());
      if (event.type !== "pointerdown" && !key) return;
      const { shown, items } = survey(popups);
      if (!popups.length) trail = [];
      const choosing = !key || key === "Enter" || key === "Tab" || (key === " " && !takesText(source));
      entered ||= key === "Enter" || key === ",";
      const active = key ? [field, source].flatMap((owner) => referencedBy(owner, "aria-activedescendant"))[0] ?? source : source;
      for (const { month, days: cells } of choosing ? shown : []) {
        const at = cells.findIndex((cell) => isWithin(active, cell) || (isWithin(cell, active) && active.textContent?.trim() === cell.textContent?.trim()));
        if (at >= 0) days.push(isoOf(month, at + 1));
      }
      const item = choosing && items.findLast(({ element }) => isWithin(active, element) || (isWithin(element, active) && active.textContent === element.textContent));
      if (item) [trail, radio] = [[...trail, item.names[0]], item.role === "menuitemradio" ? item.names[0] : ""];
      picked ||= Boolean(item);
    },
    read(popups) {
      if (!field.isConnected || isPassword(field)) return undefined;
      survey(popups);
      /** @type {(kind: string, value: string | null | undefined, more?: object) => Found | null} */
      const found = (kind, value, more) => (value ? { holder: field, kind, value, ...more } : null);
      const text = [...inputs(), ...runs()].join(" ");
      if (months.size) return text !== textAtFirst || days.length ? found("date", isoIn(text, days, months), { text }) : null;
      if (radio) return found("choice", radio);
      const now = chips();
      // Where some chips are folded into a count, only the list knows them all.
      if (now.length && runs().some((run) => /^\+\s*\d/.test(run))) return picked ? found("choice", ticked.join("\n")) : null;
      if (now.length && now.join() !== chipsAtFirst.join() && !inputs().some((each) => each !== now.join(", "))) {
        const own = (/** @type {string} */ chip) => labels.has(chip) || chipsAtFirst.includes(chip) || written.has(chip.toLowerCase());
        if ((declared || entered) && now.every(own)) return found(now.every((chip) => labels.has(chip) || chipsAtFirst.includes(chip)) && declared ? "choice" : "tags", now.join("\n"));
      }
      if (!declared && field.localName !== "button") return null;
      const twin = twinOf(field);
      const texts = [...inputs().filter((each) => picked || each !== typed), ...runs(),
        ...(twin instanceof HTMLSelectElement ? [...twin.selectedOptions].map((option) => squeeze(option.label)) : [])];
      const held = [...new Set(texts.flatMap((each) =>
        (labels.has(each) ? each : each.split(STEPS).every((step) => labels.has(step)) ? each.split(STEPS).join(" / ") : each.split(/,\s*/).filter((part) => labels.has(part)))))];
      several ||= runs().filter((run) => labels.has(run.replace(/,$/, ""))).length > 1 || runs().some((run) => !labels.has(run) && run.split(/,\s*/).filter((part) => labels.has(part)).length > 1);
      if (several) return picked || text !== textAtFirst ? found("choice", [...new Set([...held, ...(held.length && !/\+\s*\d/.test(text) ? [] : ticked)])].join("\n")) : null;
      const changed = held.filter((label) => trail.includes(label) || !runsAtFirst.includes(label));
      if (!(picked || text !== textAtFirst) || !changed.length || (typed && !picked && inputs().includes(typed))) return null;
      if (!declared && text === textAtFirst) return null;
      // A cascade that shows only the last step is given the whole way there.
      const cascade = changed.length === 1 && trail.length > 1 && trail.at(-1) === changed[0] && !popups.length && field.ariaHasPopup !== "tree" &&
        new Set(trail).size === trail.length && !text.includes(",") && !typed;
      return found("choice", cascade ? trail.join(" / ") : changed.join("\n"));
    },
  };
}

/** @type {(group: Element) => Reader} */
export const segmentsReader = (group) => {
  const iso = () => {
    /** @type {Record<string, ReturnType<typeof readSegments>[number]>[]} */
    const ends = [];
    for (const segment of readSegments(segmentsIn(group))) {
      if (segment.kind === "period" ? !/^[ap]/i.test(segment.text) : segment.number === null) return null;
      (ends.find((end) => !end[segment.kind]) ?? (ends[ends.length] = {}))[segment.kind] = segment;
    }
    if (ends.some(({ year, month, day }) => (year || month || day) && !(year && month && day))) return null;
    return ends.map(({ year, month, day, hour, minute, second, period }) => {
      const hours = period ? (Number(hour?.number) % 12) + (/^p/i.test(period.text) ? 12 : 0) : hour?.number;
      return [year && isoOf(Number(year.number) * 12 + Number(month.number) - 1, Number(day.number)),
        minute && `${two(hours)}:${two(minute.number)}${second ? `:${two(second.number)}` : ""}`].filter(Boolean).join("T");
    }).join("/");
  };
  const atFirst = iso();
  return {
    field: group, shell: group, opens: true, certain: true,
    takes: (key) => key.length === 1,
    read() {
      const value = iso();
      return !group.isConnected ? undefined : value && value !== atFirst ? { kind: "date", value } : null;
    },
  };
};

/** @type {(sliders: Element[], shell: Element) => Reader} */
export const sliderReader = (sliders, shell) => {
  const valueOf = (/** @type {Element} */ slider) => String(parseFloat(slider.ariaValueNow ?? Reflect.get(slider, "value")));
  const atFirst = sliders.map(valueOf);
  return {
    field: sliders[0], shell, certain: false,
    once: (hasValue) => hasValue,
    takes: (key) => /^(Arrow|Page|Home|End)/.test(key),
    read() {
      const moved = sliders.filter((slider, at) => valueOf(slider) !== atFirst[at]);
      return moved.length === 1 ? { holder: moved[0], kind: "slider", value: valueOf(moved[0]) } : null;
    },
  };
};

/** @type {(editor: {field: Element, surface: Element}) => Reader} */
export const editorReader = (editor) => {
  const { field, surface } = editor;
  const atFirst = editorText(editor).text;
  const code = field !== surface || (/mono/i.test(styleOf(field).fontFamily) && /^(pre|break)/.test(styleOf(field).whiteSpace));
  let lastKey = "";
  return {
    field, shell: surface, certain: false,
    note(event) {
      lastKey = keyOf(event) || lastKey;
    },
    read() {
      const { text, whole } = editorText(editor);
      // An Enter that empties the editor has sent its text.
      if (!field.isConnected || (lastKey === "Enter" && !text)) return undefined;
      // Formatting, and text that was added to, are kept as the gestures that they were.
      const plainly = code || (!field.querySelector(FORMATTING) && !(atFirst && text.startsWith(atFirst)));
      if (code && !whole && lastKey) return { kind: "unread", value: "" };
      return whole && plainly && text !== atFirst ? { holder: field, kind: code ? "code" : "prose", value: text, before: atFirst } : null;
    },
  };
};

/** @type {(cell: Element, order: Reader | null) => Reader | null} */
export const cellReader = (cell, order) => {
  const grid = cell.closest(GRIDS);
  const rows = grid ? rowsOf(grid) : [];
  const row = rows.find(({ cells }) => [...cells.values()].includes(cell));
  const column = row && [...row.cells].find(([, each]) => each === cell)?.[0];
  const editorIn = () => cell.querySelector("input:not([type=hidden]),textarea,select,[role=combobox]");
  if (!row || !column || editorIn()) return order;
  const keys = keyColumns(rows).filter((name) => name !== column).map((name) => [name, cellText(row.cells.get(name) ?? cell)]);
  const atFirst = cellText(cell);
  let [value, opened, typed, cancelled] = [atFirst, false, false, false];
  return {
    field: cell, shell: cell, opens: true, certain: false,
    takes: (key) => Boolean(editorIn()) && key !== "Escape",
    note(event, source, popups) {
      order?.note?.(event, source, popups);
      if (keyOf(event) === "Escape" && !popups.length) cancelled = true;
      if (event.type === "input") [opened, cancelled, typed] = [true, false, takesText(source) && !hasPopup(source) && !isPassword(source)];
      if (event.type === "input" && typed) value = /** @type {HTMLInputElement} */ (source).value ?? cellText(cell);
    },
    read(popups) {
      const editor = editorIn();
      opened ||= Boolean(editor) || popups.length > 0;
      if (!opened) return order?.read(popups) ?? null;
      // What was typed is the value, however the grid then writes it.
      if (editor instanceof HTMLSelectElement) value = squeeze(editor.selectedOptions[0]?.label ?? "");
      else if (cell.isConnected && !cell.querySelector("[type=password]") && (typed ? editor : !editor)) value = cellText(cell);
      return !cancelled && keys.length && value !== atFirst ? { kind: "cell", value, column, keys } : null;
    },
  };
};

/** A press in a list may be the start of a drag that reorders it. @type {(hit: Element) => Reader | null} */
export const orderReader = (hit) => {
  const levels = lineage(hit, 5).flatMap((at) => listAround(at) ?? []).filter((list, at, all) => all.findIndex((other) => other.holder === list.holder) === at);
  if (!levels.length) return null;
  const lists = levels.map(({ holder, item, items }) => ({ holder, from: items.indexOf(item), captions: items.map(captionOf) }))
    .filter(({ captions }) => new Set(captions).size === captions.length);
  let released = false;
  return {
    field: hit, shell: hit, certain: false, gripped: /grab|move/.test(styleOf(hit).cursor) || hit.closest("[aria-roledescription]") !== null,
    once: () => true,
    note(event) {
      released ||= event.type === "pointerup" || event.type === "drop";
    },
    read() {
      for (const { holder, from, captions } of released ? lists : []) {
        const order = orderIn(holder, captions);
        const to = order.indexOf(captions[from]);
        if (order.length === captions.length && to !== from) return { kind: "order", value: captions[from], goal: captions[to] };
      }
      return null;
    },
  };
};
