// An element's ARIA role, from WAI-ARIA 1.3 and HTML-AAM. "" stands for generic and none.

import { parentOf } from "./dom.js";

/** @param {string} list */
const words = (list) => list.trim().split(/\s+/);

// WAI-ARIA §5.4 without the abstract roles, then the Graphics and Digital Publishing modules.
const ROLES = new Set([
  ...words(`alert alertdialog application article banner blockquote button caption cell checkbox code columnheader
    combobox comment complementary contentinfo definition deletion dialog document emphasis feed figure form generic
    grid gridcell group heading img insertion link list listbox listitem log main mark marquee math menu menubar
    menuitem menuitemcheckbox menuitemradio meter navigation none note option paragraph progressbar radio radiogroup
    region row rowgroup rowheader scrollbar search searchbox sectionfooter sectionheader separator slider spinbutton
    status strong subscript suggestion superscript switch tab table tablist tabpanel term textbox time timer toolbar
    tooltip tree treegrid treeitem graphics-document graphics-object graphics-symbol`),
  ...words(`abstract acknowledgments afterword appendix backlink biblioentry bibliography biblioref chapter colophon
    conclusion cover credit credits dedication endnote endnotes epigraph epilogue errata example footnote foreword
    glossary glossref index introduction noteref notice pagebreak pagefooter pageheader pagelist part preface prologue
    pullquote qna subtitle tip toc`).map((role) => `doc-${role}`),
]);

const SYNONYMS = new Map([["image", "img"], ["directory", "list"], ["presentation", "none"]]);

// WAI-ARIA §6.5. Any of these makes role="none" void (§9.3).
const GLOBAL_ATTRIBUTES = words(`atomic braillelabel brailleroledescription busy controls current describedby
  description details flowto keyshortcuts label labelledby live owns relevant roledescription`).map((n) => `aria-${n}`);

// HTML-AAM §3.5: the elements whose role depends on nothing else.
const BY_TAG = new Map(Object.entries({
  address: "group", article: "article", blockquote: "blockquote", button: "button", caption: "caption", code: "code",
  datalist: "listbox", dd: "definition", del: "deletion", details: "group", dfn: "term", dialog: "dialog", dir: "list",
  dt: "term", em: "emphasis", fieldset: "group", figure: "figure", form: "form", h1: "heading", h2: "heading",
  h3: "heading", h4: "heading", h5: "heading", h6: "heading", hgroup: "group", hr: "separator", ins: "insertion",
  main: "main", mark: "mark", math: "math", menu: "list", meter: "meter", nav: "navigation", ol: "list",
  optgroup: "group", option: "option", output: "status", p: "paragraph", progress: "progressbar", s: "deletion",
  search: "search", strong: "strong", sub: "subscript", sup: "superscript", table: "table", textarea: "textbox",
  time: "time", ul: "list",
}));

// Any other type is a textbox. HTML-AAM gives dates, passwords, colours and files no role, but a step needs one.
const BY_INPUT_TYPE = new Map(Object.entries({
  button: "button", checkbox: "checkbox", file: "button", hidden: "", image: "button", number: "spinbutton",
  radio: "radio", range: "slider", reset: "button", search: "searchbox", submit: "button",
}));
const SUGGESTING_TYPES = new Set(words("email number search tel text url"));

const CONTAINERS = new Map([
  ["listitem", 'ul, ol, menu, [role~="list" i], [role~="group" i]'],
  ["option", '[role~="listbox" i], [role~="group" i]'],
  ["treeitem", '[role~="tree" i], [role~="group" i]'],
]);

const SECTIONING_TAGS = new Set(words("article aside nav section"));
const SECTIONING_ROLES = new Set(words("article complementary navigation region"));

/** @type {Map<string, (element: Element) => string>} */
const BY_CONTEXT = new Map(Object.entries({
  a: linkRole,
  area: linkRole,
  aside: (element) => (!isInSection(element, false) || hasAuthorName(element) ? "complementary" : ""),
  footer: (element) => (isInSection(element, true) ? "" : "contentinfo"),
  header: (element) => (isInSection(element, true) ? "" : "banner"),
  img: imageRole,
  input: inputRole,
  li: listItemRole,
  section: (element) => (hasAuthorName(element) ? "region" : ""),
  select: selectRole,
  summary: (element) => (isDetailsSummary(element) ? "button" : ""),
  svg: (element) => (hasAuthorName(element) || element.querySelector(":scope > title") ? "img" : ""),
  tbody: rowGroupRole,
  td: (element) => inTable(element, "cell", "gridcell"),
  tfoot: rowGroupRole,
  th: headerCellRole,
  thead: rowGroupRole,
  tr: (element) => inTable(element, "row", "row"),
}));

/**
 * @param {Element} element
 * @returns {string}
 */
export function roleOf(element) {
  const explicit = explicitRole(element);
  // What takes typing is a text box, though its markup may call it a piece of content.
  if (/^(document|article|group|paragraph|region|none|generic)$/.test(explicit) && isEditingHost(element)) return "textbox";
  if (explicit) return explicit === "none" || explicit === "generic" ? "" : explicit;
  const tag = element.localName;
  const role = BY_TAG.get(tag) ?? BY_CONTEXT.get(tag)?.(element) ?? "";
  return (!role || role === "paragraph") && isEditingHost(element) ? "textbox" : role;
}

/**
 * The first usable word of the role attribute (WAI-ARIA §9.1), with "none" for presentation.
 * @param {Element} element
 */
export function explicitRole(element) {
  const attribute = element.getAttribute("role");
  if (!attribute) return "";
  for (const word of words(attribute.toLowerCase())) {
    const role = SYNONYMS.get(word) ?? word;
    if (!ROLES.has(role)) continue;
    if ((role === "region" || role === "form") && !hasAuthorName(element)) continue;
    if (isStray(element, role)) continue;
    return role === "none" && mustBeExposed(element) ? "" : role;
  }
  return "";
}

/**
 * The elements that an attribute such as aria-labelledby points at.
 * @param {Element} element
 * @param {string} attribute
 * @returns {Element[]}
 */
export function referencedBy(element, attribute) {
  const ids = element.getAttribute(attribute);
  if (ids === null) return [];
  // A script that assigns the elements themselves leaves the attribute empty.
  if (!ids) return attribute === "aria-labelledby" ? [...(Reflect.get(element, "ariaLabelledByElements") ?? [])] : [];
  const root = element.getRootNode();
  if (!(root instanceof Document || root instanceof ShadowRoot)) return [];
  return words(ids).flatMap((id) => root.getElementById(id) ?? []);
}

/** @param {Element} element */
export function isFocusable(element) {
  if (element.matches(":disabled")) return false;
  if (/^\s*[-+]?\d/.test(element.getAttribute("tabindex") ?? "")) return true;
  return element.matches(":any-link, button, input, select, textarea, iframe") ||
    isDetailsSummary(element) || isEditingHost(element);
}

/**
 * Whether a link or button claims to be an item of a container that it is not in. Chromium ignores such a claim.
 * @param {Element} element
 * @param {string} role
 */
function isStray(element, role) {
  const container = CONTAINERS.get(role);
  if (!container || !element.matches(":any-link, button")) return false;
  for (let above = parentOf(element); above; above = parentOf(above)) if (above.matches(container)) return false;
  return !element.id; // with one, aria-owns may put it there
}

/** @param {Element} element */
function mustBeExposed(element) {
  return isFocusable(element) || GLOBAL_ATTRIBUTES.some((name) => element.hasAttribute(name));
}

/** @param {Element} element */
function hasAuthorName(element) {
  return Boolean(element.getAttribute("aria-label")?.trim() || element.getAttribute("title")?.trim()) ||
    referencedBy(element, "aria-labelledby").length > 0;
}

/** @param {Element} element */
function isEditingHost(element) {
  return element.hasAttribute("contenteditable") && element instanceof HTMLElement && element.isContentEditable &&
    !element.parentElement?.isContentEditable;
}

/** @param {Element} element */
function isDetailsSummary(element) {
  const parent = element.parentElement;
  return element.localName === "summary" && parent?.localName === "details" &&
    parent.querySelector(":scope > summary") === element;
}

/**
 * @param {Element} element
 * @param {boolean} orMain
 */
function isInSection(element, orMain) {
  for (let above = parentOf(element); above; above = parentOf(above)) {
    const role = explicitRole(above);
    if (role ? SECTIONING_ROLES.has(role) : SECTIONING_TAGS.has(above.localName)) return true;
    if (orMain && (role || above.localName) === "main") return true;
  }
  return false;
}

/** @param {Element} element */
function linkRole(element) {
  // Chromium also takes an anchor with a click handler for a link.
  return ["href", "xlink:href", "onclick"].some((name) => element.hasAttribute(name)) ? "link" : "";
}

/** @param {Element} element */
function listItemRole(element) {
  for (let above = parentOf(element); above; above = parentOf(above)) {
    if (above.matches('ul, ol, menu, dir, [role~="list" i]')) return explicitRole(above) === "none" ? "" : "listitem";
  }
  return "";
}

/** @param {Element} element */
function imageRole(element) {
  if (element.getAttribute("alt") !== "") return "img";
  return mustBeExposed(element) ? "img" : "";
}

/** @param {Element} element */
function inputRole(element) {
  if (!(element instanceof HTMLInputElement)) return "";
  const type = element.type;
  if (SUGGESTING_TYPES.has(type) && element.list) return "combobox";
  return BY_INPUT_TYPE.get(type) ?? "textbox";
}

/** @param {Element} element */
function selectRole(element) {
  if (!(element instanceof HTMLSelectElement)) return "";
  return element.size > 1 || (element.multiple && element.size !== 1) ? "listbox" : "combobox";
}

/**
 * A table's parts have roles only while it is a table or a grid.
 * @param {Element} element
 * @param {string} ofTable
 * @param {string} ofGrid
 */
function inTable(element, ofTable, ofGrid) {
  const table = element.closest("table");
  const role = (table && explicitRole(table)) || "table";
  if (role === "table") return ofTable;
  return role === "grid" || role === "treegrid" ? ofGrid : "";
}

/** @param {Element} element */
function rowGroupRole(element) {
  return inTable(element, "rowgroup", "rowgroup");
}

/** @param {Element} element */
function headerCellRole(element) {
  const scope = element.getAttribute("scope")?.toLowerCase() ?? "";
  const row = element.parentElement;
  // Without a scope, a header heads its row when data stands beside it.
  const beside = [element.previousElementSibling, element.nextElementSibling, row?.lastElementChild];
  const headsRow = scope.startsWith("row") || (!scope.startsWith("col") && row?.parentElement?.localName !== "thead" &&
    beside.some((cell) => cell?.localName === "td" && cell.hasChildNodes()));
  const role = headsRow ? "rowheader" : "columnheader";
  return inTable(element, role, role);
}
