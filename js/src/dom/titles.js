// A tooltip's script takes an element's title away while the mouse is on it, so that the browser shows none of its own.

/** @type {WeakMap<Element, string>} */
const taken = new WeakMap();

/** @type {(element: Element, old: string | null) => void} */
export function noteTitleChange(element, old) {
  if (old && !element.getAttribute("title") && element.matches(":hover,:focus-within")) taken.set(element, old);
}

/**
 * An attribute as it is with the mouse elsewhere.
 * @type {(element: Element, name: string) => string | null}
 */
export function attributeAtRest(element, name) {
  const value = element.getAttribute(name);
  return !value && name === "title" && taken.has(element) && element.matches(":hover,:focus-within") ? taken.get(element) ?? null : value;
}
