// The selection inside a field or an editor: where it is, and putting it somewhere.

/** @typedef {{problem: string, detail: string}} Problem */

/** @param {string} text */
const spaced = (text) => text.replaceAll("\u00a0", " ");

/** @param {Element} element @returns {Selection | null} */
export function selectionAround(element) {
  const root = /** @type {any} */ (element.getRootNode());
  return root.getSelection?.() ?? getSelection();
}

/** The selected range, if it lies in the editor. @param {Element} editor */
export function rangeIn(editor) {
  const selection = selectionAround(editor);
  const range = selection?.rangeCount ? selection.getRangeAt(0) : null;
  return range && editor.contains(range.commonAncestorContainer) ? range : null;
}

/** @param {Element} editor */
export function caretIsAtEnd(editor) {
  const range = rangeIn(editor);
  if (!range?.collapsed) return false;
  const rest = document.createRange();
  rest.selectNodeContents(editor);
  rest.setStart(range.endContainer, range.endOffset);
  return /^[\n\u200b\ufeff]*$/.test(rest.toString());
}

/** A caret that is there already is left alone, as moving it would undo a "Bold" that waits for text. @param {Element} field */
export function caretToEnd(field) {
  const selection = selectionAround(field);
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    field.select();
    selection?.collapseToEnd();
  } else if (!caretIsAtEnd(field)) {
    selection?.selectAllChildren(field);
    selection?.collapseToEnd();
  }
}

/** Where the text stands in the field, as offsets. @type {(field: Element, text: string) => number[]} */
export function placesOf(field, text) {
  const whole = spaced(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.value : field.textContent ?? "");
  const places = [];
  for (let at = whole.indexOf(spaced(text)); at >= 0 && places.length < 100; at = whole.indexOf(spaced(text), at + 1)) places.push(at);
  // A word is not a part of a longer one.
  const joined = (/** @type {number} */ at) => at > 0 && /^[\p{L}\p{N}]{2}$/u.test(whole.slice(at - 1, at + 1));
  const alone = places.filter((at) => !joined(at) && !joined(at + text.length));
  return alone.length ? alone : places;
}

/** Select that text, or with none all of it. @type {(field: Element, text: string) => Problem | null} */
export function selectText(field, text) {
  const native = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (!text) return (native ? field.select() : selectionAround(field)?.selectAllChildren(field)) ?? null;
  const places = placesOf(field, text);
  if (!places.length) return { problem: "not_found", detail: "it does not hold that text" };
  if (places.length > 1) return { problem: "ambiguous", detail: `it holds that text ${places.length} times` };
  if (native) return field.setSelectionRange(places[0], places[0] + text.length) ?? null;
  /** @type {(offset: number, end: boolean) => [Node, number]} */
  const place = (offset, end) => {
    const walker = document.createTreeWalker(field, NodeFilter.SHOW_TEXT);
    for (let node; (node = /** @type {Text | null} */ (walker.nextNode())); offset -= node.length)
      if (offset < node.length + Number(end)) return [node, offset];
    return [field, field.childNodes.length];
  };
  selectionAround(field)?.setBaseAndExtent(...place(places[0], false), ...place(places[0] + text.length, true));
  return null;
}
