// Where secrets are drawn, so that a picture of the page can cover them.
import { isPassword } from "../dom/controls.js";
import { allRoots } from "../dom/discovery.js";

/**
 * What an element draws that is in no text node.
 * @param {Element} element
 */
function drawnBy(element) {
  const { value, placeholder, alt } = /** @type {HTMLInputElement} */ (element);
  const own = element.matches("input,textarea,select,img") ? [value, placeholder, alt] : [];
  if (element instanceof HTMLSelectElement) own.push(...[...(element.multiple || element.size > 1 ? element.options : element.selectedOptions)].map((option) => option.label));
  const styled = ["::before", "::after"].map((part) => getComputedStyle(element, part).content)
    .filter((content) => content.includes('"')).map((content) => content.replace(/\\(.)/g, "$1"));
  return [...own, ...styled].filter(Boolean);
}

/** Generated content has no box that a script can get. Placed outside the flow, it may be anywhere in the window. */
function boxOf(/** @type {Element} */ element) {
  const adrift = ["::before", "::after"].map((part) => getComputedStyle(element, part))
    .some((style) => /"[^"]{4}/.test(style.content) && /absolute|fixed/.test(style.position));
  if (adrift && element.checkVisibility()) return new DOMRect(0, 0, innerWidth, innerHeight);
  const { x, y, width, height } = element.getBoundingClientRect();
  return new DOMRect(x, y, Math.max(width, element.scrollWidth), Math.max(height, element.scrollHeight));
}

const elements = () => allRoots().flatMap((root) => [...root.querySelectorAll("*")]);

export function passwords() {
  const fields = allRoots().flatMap((root) => [...root.querySelectorAll("input")]);
  return fields.filter(isPassword).map((field) => field.value);
}

/** The lines that may show a secret which is known by its shape. */
export function drawnTexts(/** @type {{pattern: string}} */ { pattern }) {
  const shape = new RegExp(pattern);
  const tops = allRoots().flatMap((root) => [...root.children]);
  const lines = tops.flatMap((top) => (top instanceof HTMLElement && top.checkVisibility() ? top.innerText.split(/[\n\t]/) : []));
  return [...lines, ...elements().flatMap(drawnBy)].filter((text) => shape.test(text));
}

/**
 * @param {{secrets: string[]}} request
 * @returns {number[][]} Boxes as x, y, width and height.
 */
export function secretBoxes({ secrets }) {
  /** @type {DOMRect[]} */
  const boxes = [];
  for (const root of allRoots()) {
    for (const field of root.querySelectorAll("input"))
      if (field.value && isPassword(field)) boxes.push(field.getBoundingClientRect());
    if (!secrets.length) continue;
    for (const element of root.querySelectorAll("*"))
      if (drawnBy(element).some((text) => secrets.some((secret) => text.includes(secret)))) boxes.push(boxOf(element));
    // Joined first, because markup may split a secret over several nodes.
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    /** @type {{node: Node, start: number}[]} */
    const runs = [];
    let text = "";
    for (let node; (node = walker.nextNode()); text += node.textContent) runs.push({ node, start: text.length });
    for (const secret of secrets) {
      for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + 1)) {
        const end = at + secret.length;
        const first = runs.findLast((run) => run.start <= at);
        const last = runs.findLast((run) => run.start < end);
        if (!first || !last) continue;
        const range = document.createRange();
        range.setStart(first.node, at - first.start);
        range.setEnd(last.node, end - last.start);
        boxes.push(...range.getClientRects());
      }
    }
  }
  return boxes.filter((box) => box.width > 0).map((box) => [box.x, box.y, box.width, box.height]);
}

/**
 * Draw on a copy of a screenshot. The page itself is not touched.
 * @param {{png: string, covers: number[][], marks: {label: string, box: number[]}[]}} request
 */
export async function paint({ png, covers, marks }) {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (char) => char.charCodeAt(0))]));
  const canvas = new OffscreenCanvas(image.width, image.height);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.drawImage(image, 0, 0);
  pen.fillStyle = "#3b3f46";
  for (const [x, y, width, height] of covers) pen.fillRect(x - 1, y - 1, width + 2, height + 2);
  pen.font = "bold 11px sans-serif";
  pen.strokeStyle = "#c2185b";
  for (const { label, box: [x, y, width, height] } of marks) {
    pen.strokeRect(x, y, width, height);
    const top = Math.max(y - 12, 0);
    pen.fillStyle = "#c2185b";
    pen.fillRect(x, top, pen.measureText(label).width + 4, 12);
    pen.fillStyle = "#fff";
    pen.fillText(label, x + 2, top + 10);
  }
  const bytes = new Uint8Array(await (await canvas.convertToBlob()).arrayBuffer());
  let binary = "";
  for (let at = 0; at < bytes.length; at += 8192) binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(binary);
}
