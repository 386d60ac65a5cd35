// The pattern that an element follows. The drivers and the recorder go by the same answer.
import { isReadonly } from "../dom/controls.js";
import { roleOf } from "../dom/roles.js";
import { editorAt } from "./editor.js";
import { CELLS } from "./grid.js";
import { hasPopup, isDrawn, segmentsIn } from "./shell.js";

/**
 * @param {Element} element
 * @returns {"slider" | "native" | "segments" | "cell" | "list" | "editor" | "popup" | "text"}
 */
export function patternOf(element) {
  const role = roleOf(element);
  if (role === "slider") {
    // A script that keeps a range's value itself draws its own thumb, and may not hear of a value set in the field.
    const scripted = element.localName !== "input" || element.hasAttribute("aria-valuenow") || !isDrawn(element) ||
      !isDrawn(element.parentElement ?? element);
    return scripted ? "slider" : "native";
  }
  if (segmentsIn(element).length) return "segments";
  if (element.matches(CELLS)) return "cell";
  if (/^(listbox|radiogroup|tree|menu)$/.test(role) && !hasPopup(element)) return "list";
  if (!hasPopup(element) || element.ariaMultiLine || element.localName === "textarea") if (editorAt(element)) return "editor";
  const opens = hasPopup(element) || element.hasAttribute("aria-expanded") || role === "button" || (element.localName === "input" && isReadonly(element));
  return opens ? "popup" : "text";
}
