// Turn one document into plain data. For binding a step, and on a large page, what the last extraction sent and is still
// the same is not worked out again. Its blind spot is a style that changes with no mutation, and that shows, hides or
// resizes nothing, such as a cursor.
import { markAll, takeChanges, touch } from "./changes.js";
import { place } from "./context.js";
import { allRoots, census, frameIds } from "../dom/discovery.js";
import { reading, shadowOf, squeeze } from "../dom/dom.js";
import { sectionNames } from "./element.js";
import { fingerprint, flush, isOnlyRestyled, resample, structure, watch } from "./fingerprint.js";
import { elementAt, inViewport } from "../dom/geometry.js";
import { elementsOf, linesOf, measure } from "./patch.js";
import { bySelector, byText } from "./probes.js";
import { beginMap, forgetRefs, issue } from "./refs.js";
import { forgetRows } from "./records.js";
import { isAnyRevealed, redrawnSince } from "./spans.js";
import { tell } from "../tell.js";
import { forgetText } from "../dom/text.js";
import { topModal, walk } from "./walk.js";

// From this size on, Python is told to be patient, and even a whole map is made from the last one.
const LARGE_PAGE = 3000;
const HIDDEN_LIMIT = 200_000;

/**
 * @typedef {object} Extracted
 * @property {number} serial
 * @property {import("./walk.js").Walk} walked
 * @property {Set<Element>} asked
 * @property {string[]} selectors
 * @property {(Element[] | null)[]} matches
 * @property {(Document | ShadowRoot)[]} roots
 * @property {Element | null} modal
 * @property {string} setting
 */

/** @type {Extracted | null} */
let last = null;
let serial = 0;

export function deepFocus() {
  let focus = document.activeElement;
  for (let inner; focus && (inner = shadowOf(focus)?.activeElement); ) focus = inner;
  return focus;
}

/** @param {import("./walk.js").Section | null} section */
function nearestHeading(section) {
  while (section && section.level < 0) section = section.outer;
  return section ? [section] : [];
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

/** What may change any element with no mutation: the window, the address, and a style sheet that has loaded or grown. */
function setting() {
  // A linked sheet may be another origin's, whose rules cannot be read.
  const rules = [...document.styleSheets, ...document.adoptedStyleSheets].map((sheet) => (sheet.href ? 0 : sheet.cssRules.length));
  return `${innerWidth} ${innerHeight} ${rules} ${location.href}`;
}

/**
 * What differs from the last extraction, with what no mutation tells of. Null if anything may.
 * @param {Extracted} was
 * @param {Omit<Extracted, "serial" | "walked">} now
 */
function changesSince(was, now) {
  const changes = takeChanges();
  if (!changes || was.modal !== now.modal || was.setting !== now.setting) return null;
  const known = new Set(was.roots);
  for (const root of now.roots) if (root instanceof ShadowRoot && !known.has(root)) touch(changes, root.host, true);
  for (const element of [...was.asked, ...now.asked]) if (was.asked.has(element) !== now.asked.has(element)) touch(changes, element, false);
  for (const element of redrawnSince(was.walked)) touch(changes, element, true);
  for (const element of measure(was.walked.items, changes.touched)) touch(changes, element, false);
  return changes;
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
 * @property {boolean} [records] With the row or card of each control, cell by cell.
 * @property {number} [since] The serial of an answer that the caller has, and that this one may be a patch to.
 */

/** @param {Request} request */
export function extract({ nextRef, texts = [], selectors = [], brief = false, records = true, reset = false, anonymous = false, also = [], since }) {
  const large = document.getElementsByTagName("*").length > LARGE_PAGE;
  if (large && !anonymous) tell({ extracting: true });
  if (reset) forgetRefs();
  const roots = allRoots();
  for (const root of roots) watch(root);
  flush();
  const result = reading(() => {
    const matches = selectors.map((selector) => bySelector(roots, selector));
    const asked = new Set([...also, ...matches.flatMap((found) => found ?? []), ...texts.flatMap((text) => [...byText(roots, text)])]);
    const now = { asked, selectors, matches, roots, modal: topModal(), setting: setting() };
    const was = !anonymous && !reset && (brief || large) && last?.serial === since ? last : null;
    if (!anonymous) last = null;
    const changes = was && changesSince(was, now);
    if (!anonymous && !was) takeChanges();
    const still = brief && changes?.touched.size === 0;
    const walked = was && changes ? (still ? was.walked : walk(asked, { earlier: was.walked, changes })) : walk(asked);
    const { items, frames, hidden } = walked;
    const drawn = items.filter((item) => !item.folded);
    const placed = (/** @type {import("./walk.js").Item} */ item) => !item.folded && (item.control || asked.has(item.element));
    place(drawn.filter(placed), changes?.touched);
    if (!anonymous) beginMap();
    /** @type {(item: import("./walk.js").Item, index: number) => string} */
    const refFor = ({ element, role, ariaRole, name, scope, control, around }, index) => {
      const headings = control && scope.binds !== "exact" ? nearestHeading(around.section) : [];
      return anonymous ? `x${index}` : issue({ element, role, ariaRole, name, scope, headings }, () => `e${nextRef++}`);
    };
    const hitTest = !brief || items.some((item) => item.dialog);
    const elements = elementsOf(walked, { hitTest, refFor, focus: deepFocus(), inRecord: records ? placed : null, still });
    const lines = linesOf(walked, brief);
    if (!anonymous) {
      resample(drawn.map((item) => item.element));
      last = { ...now, walked, serial: ++serial };
    }
    const refs = new Map(matches.length ? items.map((item) => [item.element, item.sent?.record.ref_id]) : []);
    return {
      url: location.href,
      title: document.title,
      viewport: { width: innerWidth, height: innerHeight, scroll_x: scrollX, scroll_y: scrollY },
      serial,
      elements: elements.fresh,
      lines: lines.fresh,
      patch: changes ? { elements: elements.runs, lines: lines.runs } : null,
      hidden_text: brief ? "" : hidden.join("").slice(0, HIDDEN_LIMIT),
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

/**
 * Whether a step may still be bound by the last extraction. Frameworks restyle a form at each focus and key, which
 * can give no rival to a target that is `alone` in having its name, unless something was revealed.
 * @param {string} mapped What `structure` gave then.
 * @param {boolean} alone
 */
export function stillBinds(mapped, alone) {
  const now = structure();
  if (!last) return now === mapped;
  const { walked, selectors, matches, roots } = last;
  if (now !== mapped && !(alone && isOnlyRestyled(mapped, now) && !isAnyRevealed(walked))) return false;
  // What a selector matches can change with no mutation, as with :checked.
  return selectors.every((selector, at) => {
    const found = bySelector(roots, selector);
    return found?.length === matches[at]?.length && (found ?? []).every((element, index) => element === matches[at]?.[index]);
  });
}

/** Let go of the last extraction, which has been found wrong or is no longer watched. */
export function forgetExtraction() {
  last = null;
  markAll();
}
