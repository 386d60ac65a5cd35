// What the recorder needs to know of a rich editor: how its text is formatted, and where its selection is.
import { parentOf } from "../dom/dom.js";
import { caretIsAtEnd, placesOf, rangeIn } from "../dom/selection.js";

const FORMATS = "b,strong,i,em,u,s,strike,del,sub,sup,mark,font,code,h1,h2,h3,h4,h5,h6,ul,ol,blockquote,table,img[src],a[href]," +
  "[style*=text-align],span:is([style*=color],[style*=font],[style*=text-decoration])";

/** @param {Element} element */
export function isRich(element) {
  return element instanceof HTMLElement && element.isContentEditable;
}

/** The kinds of formatting in it. @param {Element} editor */
export function formatsOf(editor) {
  return [...new Set([...editor.querySelectorAll(FORMATS)].map((element) => element.localName))];
}

/** @param {Element} editor */
function markupOf(editor) {
  return [...editor.querySelectorAll("*")].filter((element) => element.matches(`${FORMATS},p[class]`))
    .map((element) => `${element.localName} ${element.getAttribute("style")} ${element.classList.length} ${element.textContent}`).join("\n");
}

/** @param {Element} editor */
const lettersOf = (editor) => (editor.textContent ?? "").replace(/[\s\u200b\ufeff]/g, "");

/** Whether the next key replaces all that the field holds. @param {Element} field */
export function isAllSelected(field) {
  const plain = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (plain && field.selectionEnd !== null) return field.selectionEnd - Number(field.selectionStart) === field.value.length;
  return plain || String(rangeIn(field) ?? "").replace(/[\s\u200b\ufeff]/g, "") === lettersOf(field);
}

/** @param {Element | null} focus */
function editorWithSelection(focus) {
  const anchor = getSelection()?.anchorNode ?? null;
  let editor = focus && isRich(focus) ? focus : anchor instanceof Element ? anchor : anchor && parentOf(anchor);
  if (!editor || !isRich(editor)) return null;
  while (editor.parentElement && isRich(editor.parentElement)) editor = editor.parentElement;
  return editor;
}

/** @type {{editor: Element, place: string, markup: string, letters: string} | null} As a replay would have left it. */
let known = null;

/** @param {Element} editor */
export function typedIn(editor) {
  known = { editor, place: "end", markup: "", letters: "" };
}

export function forgetSelection() {
  known = null;
}

/**
 * The selection that a command is about to act on, unless a replay would have it there already.
 * @param {Element | null} focus
 * @returns {{editor: Element, place: "end" | "all" | "text" | "unknown", text: string} | null}
 */
export function newSelection(focus) {
  const editor = editorWithSelection(focus);
  const range = editor && rangeIn(editor);
  if (!editor || !range) return null;
  const text = range.toString().replaceAll("\u00a0", " ").trim();
  const all = text && text.replace(/[\s\u200b\ufeff]/g, "") === lettersOf(editor);
  const place = caretIsAtEnd(editor) ? "end" : all ? "all" : text && placesOf(editor, text).length === 1 ? "text" : "unknown";
  const same = known?.editor === editor && known.place === place + text;
  if (!same) known = { editor, place: place + text, markup: markupOf(editor), letters: lettersOf(editor) };
  return same ? null : { editor, place, text: place === "text" ? text : "" };
}

/** Whether the last selection has just been formatted: the same letters, in other markup. */
export function wasFormatted() {
  if (!known?.letters || lettersOf(known.editor) !== known.letters || markupOf(known.editor) === known.markup) return false;
  known.letters = "";
  return true;
}
