// Read from an element for EXTRACT and ASSERT, and scroll it.
import { recall, reveal } from "./aim.js";
import { checkedOf, closest, isDisabled, valueOf } from "../dom/controls.js";
import { reading, styleOf } from "../dom/dom.js";
import { nextFrame } from "../dom/motion.js";
import { TEXT_LIMIT } from "../tables/cells.js";
import { textOf } from "../dom/text.js";

/** @param {{ref: string, structure?: string, what: string}} request */
export function read(request) {
  const entry = recall(request);
  if ("problem" in entry) return entry;
  const { element, role } = entry;
  return reading(() => {
    if (request.what === "identity") return {};
    const value = valueOf(element, role, TEXT_LIMIT);
    if (request.what.startsWith("@"))
      return { text: request.what === "@value" ? value ?? element.getAttribute("value") : element.getAttribute(request.what.slice(1)) };
    const text = value ?? (textOf(element, TEXT_LIMIT) || entry.name);
    return { text, value, checked: checkedOf(element, role), disabled: isDisabled(element) };
  });
}

/** @param {Element} element */
function scrolls(element) {
  return element.scrollHeight > element.clientHeight + 1 && /auto|scroll/.test(styleOf(element).overflowY);
}

/** The page's scroller: the document, or in an application shell the largest panel that scrolls. */
function mainScroller() {
  const root = document.scrollingElement ?? document.documentElement;
  if (root.scrollHeight > root.clientHeight + 1) return root;
  const area = (/** @type {Element} */ element) => element.clientWidth * element.clientHeight;
  return [...document.querySelectorAll("*")].filter(scrolls).sort((a, b) => area(b) - area(a))[0] ?? root;
}

/** @param {{ref?: string, structure?: string, pixels: number | null}} request */
export async function scroll({ ref, structure, pixels }) {
  const entry = ref ? recall({ ref, structure }) : null;
  if (entry && "problem" in entry) return entry;
  const element = entry?.element;
  if (element && pixels === null) {
    element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    reveal(element);
  } else {
    const inner = element && (scrolls(element) ? element : [...element.querySelectorAll("*")].find(scrolls) ?? closest(element, scrolls));
    (inner && inner !== document.body ? inner : mainScroller()).scrollBy({ top: pixels ?? innerHeight * 0.9, behavior: "instant" });
  }
  // Scroll handlers, which draw the rows of a virtual list, run with the next frame.
  await nextFrame();
  return {};
}
