// Elements that a step names by text or by selector, which a map would not list otherwise.
import { childrenOf, styleOf } from "../dom/dom.js";
import { UNDRAWN, plain, textOf } from "../dom/text.js";

/**
 * The innermost elements whose visible text is the wanted one.
 * @param {(Document | ShadowRoot)[]} roots
 * @param {string} wanted
 */
export function byText(roots, wanted) {
  const text = plain(wanted);
  const dense = text.replaceAll(" ", "");
  /** @type {Set<Element>} */
  const found = new Set();
  if (!dense) return found;
  /** @type {(parent: ParentNode) => boolean} */
  const search = (parent) => {
    let any = false;
    for (let child = parent.firstElementChild; child; child = child.nextElementSibling) {
      if (UNDRAWN.has(child.localName) || styleOf(child).display === "none") continue;
      const content = child.textContent ?? "";
      if (content.length < dense.length / 3) continue;
      if (!content.normalize("NFKC").toLowerCase().replace(/\s+/g, "").includes(dense)) continue;
      if (search(child)) any = true;
      else if (plain(textOf(child, text.length + 20)) === text || hasRun(child, text)) any = Boolean(found.add(child));
    }
    return any;
  };
  for (const root of roots) search(root);
  return found;
}

/**
 * Text that shares its element with nothing but icons or controls, as in `<li>Tea <button>x</button></li>`.
 * @param {Element} element
 * @param {string} text
 */
function hasRun(element, text) {
  const runs = childrenOf(element).filter((node) => node instanceof Text && node.data.trim());
  return runs.length === 1 && plain(runs[0].textContent ?? "") === text;
}

/**
 * @param {(Document | ShadowRoot)[]} roots
 * @param {string} selector
 * @returns {Element[] | null} Null when it is not valid CSS.
 */
export function bySelector(roots, selector) {
  try {
    const [first, ...inner] = selector.split(" >> ");
    let found = roots.flatMap((root) => [...root.querySelectorAll(first)]);
    for (const part of inner) {
      const hosts = new Set(found);
      found = roots.filter((root) => root instanceof ShadowRoot && hosts.has(root.host))
        .flatMap((root) => [...root.querySelectorAll(part)]);
    }
    return found;
  } catch (error) {
    if (error instanceof DOMException) return null;
    throw error;
  }
}
