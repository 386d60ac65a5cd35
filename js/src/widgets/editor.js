// Rich-text and code editors: which element takes their keys, and exactly what text they hold.
import { parentOf, styleOf } from "../dom/dom.js";
import { isEditor, isInline } from "../dom/text.js";
import { LISTS, LIVE, isDrawn, lineage } from "./shell.js";

const WIDEST_GUTTER = 90;

/** @param {string} text */
function cleaned(text) {
  return text.replaceAll("\u00a0", " ").replace(/[\u200b\u200c\ufeff]/g, "");
}

/**
 * The editor that draws what is typed into a hidden field; null for any other element.
 * @param {Element} field
 */
export function fedBy(field) {
  const hidden = field instanceof HTMLTextAreaElement && !field.readOnly &&
    (field.offsetWidth < 20 || field.offsetHeight < 4 || (field.parentElement?.clientHeight === 0 && styleOf(field.parentElement).overflow === "hidden"));
  if (!hidden && !(Reflect.get(field, "editContext") && !field.textContent?.trim())) return null;
  if (!field.checkVisibility({ visibilityProperty: true })) return null;
  return lineage(parentOf(field), 3).find((at) => at.clientHeight > 12 && at.clientWidth > 60) ?? null;
}

/**
 * The editor that an element is, or is drawn in, or holds as its only field.
 * @param {Element} element
 * @returns {{field: Element, surface: Element} | null}
 */
export function editorAt(element) {
  if (element instanceof HTMLElement && element.isContentEditable) {
    let host = element;
    while (host.parentElement?.isContentEditable) host = host.parentElement;
    return /^(spinbutton|combobox)$/.test(host.role ?? "") && !host.ariaMultiLine ? null : { field: host, surface: host };
  }
  const own = fedBy(element);
  if (own) return { field: element, surface: own };
  if (element.matches("input,textarea,select,button,a")) return null;
  for (const at of lineage(element, 10)) {
    for (const field of at.querySelectorAll(":scope > :is(textarea,[role=textbox]), :scope > * > textarea")) {
      const surface = fedBy(field);
      if (surface && (surface.contains(element) || at === element)) return { field, surface };
    }
  }
  const inner = [...element.querySelectorAll("input,textarea,[contenteditable=true]")].filter(isDrawn);
  return inner.length === 1 && isEditor(inner[0]) ? editorAt(inner[0]) : null;
}

/**
 * One line for each block. The break that only props up a block's last line is no line.
 * @param {Element} host
 */
function editableText(host) {
  /** @type {string[]} */
  const lines = [];
  /** @type {string | null} */
  let line = null;
  const end = () => {
    if (line !== null) lines.push(line);
    line = null;
  };
  /** @param {Element} element */
  const visit = (element) => {
    const keeps = /^(pre|break-spaces)/.test(styleOf(element).whiteSpace);
    for (const node of element.childNodes) {
      if (node instanceof Text) {
        const text = keeps ? node.data : node.data.replace(/[ \t]*\n[ \t\n]*/g, " ");
        if (!keeps && text === " " && line === null) continue;
        text.split("\n").forEach((part, at) => {
          if (at) [line, lines[lines.length]] = [null, line ?? ""];
          if (part) line = (line ?? "") + part;
        });
      }
      if (!(node instanceof Element)) continue;
      const { display } = styleOf(node);
      // Placeholders, cursors and suggestions are drawn among the text.
      if (display === "none" || node.ariaHidden === "true" || (node.matches("[contenteditable=false]") && styleOf(node).pointerEvents === "none")) continue;
      if (node.localName === "br") [line, lines[lines.length]] = [null, line ?? ""];
      else if (isInline(display) || display.startsWith("inline")) visit(node);
      else {
        end();
        visit(node);
        end();
      }
    }
  };
  visit(host);
  end();
  return cleaned(lines.join("\n"));
}

/**
 * The lines that an editor draws, by where they are drawn, without its line numbers.
 * @param {Element} surface
 */
function drawnText(surface) {
  const frame = surface.getBoundingClientRect();
  /** @type {Map<Element, string>} */
  const blocks = new Map();
  const numbers = [];
  const walker = document.createTreeWalker(surface, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const chain = lineage(node.parentElement, 12);
    const block = chain.find((at) => !/^(inline|contents)/.test(styleOf(at).display));
    if (!block || chain[0].closest(`textarea,style,button,${LISTS},${LIVE}`) || !isDrawn(block)) continue;
    if (!node.textContent?.trim() && !/^(pre|break)/.test(styleOf(chain[0]).whiteSpace) && /\n/.test(node.textContent ?? "")) continue;
    const box = block.getBoundingClientRect();
    const inside = chain.slice(0, Math.max(chain.indexOf(surface), 0));
    if (inside.some((at) => at.clientHeight <= 1 && styleOf(at).overflow === "hidden")) continue;
    const numbered = /^\s*\d+\s*$/.test(block.textContent ?? "") && box.right - frame.left < WIDEST_GUTTER;
    if (numbered) numbers.push(Number(block.textContent));
    else if (box.width > WIDEST_GUTTER / 2) blocks.set(block, (blocks.get(block) ?? "") + node.textContent);
  }
  const rows = [...blocks].map(([block, text]) => ({ box: block.getBoundingClientRect(), text })).sort((a, b) => a.box.top - b.box.top);
  const height = Math.min(...rows.map(({ box }) => box.height));
  const text = rows.map(({ box, text }, at) =>
    (at ? "\n".repeat(1 + Math.max(0, Math.round((box.top - rows[at - 1].box.bottom) / height))) : "") + text).join("");
  const cut = rows.length > 0 && (rows[0].box.top < frame.top - 2 || rows[rows.length - 1].box.bottom > frame.bottom + 2);
  return { text: cleaned(text), whole: !cut && (!numbers.length || Math.min(...numbers) <= 1) };
}

/**
 * @param {{field: Element, surface: Element}} editor
 * @returns {{text: string, whole: boolean}} Editors draw only the lines in view, so the text may be a part.
 */
export function editorText({ field, surface }) {
  if (field !== surface) return drawnText(surface);
  const gaps = [...field.children].some((child) => !child.firstChild && child.clientHeight > 80 && child.localName === "div");
  return { text: editableText(field), whole: !gaps };
}

/**
 * Offer the editor a copy or a paste of Iris's own, which leaves the system's clipboard alone.
 * @param {Element} field
 * @param {"copy" | "paste"} type
 * @param {string} [text]
 * @returns {string | null} What the editor left in it, or null if it did not answer.
 */
export function exchange(field, type, text) {
  const clipboardData = new DataTransfer();
  if (text !== undefined) clipboardData.setData("text/plain", text);
  const ignored = field.dispatchEvent(new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }));
  return ignored ? null : clipboardData.getData("text/plain").replaceAll("\r\n", "\n");
}
