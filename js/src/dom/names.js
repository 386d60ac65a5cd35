// An element's accessible name, from accname 1.2 §4.3 and HTML-AAM §4.1. Where Chromium differs on real pages,
// this follows Chromium and says so. A password field's value is never read.

import { childrenOf, currentPass, parentOf, shadowOf, styleOf } from "./dom.js";
import { explicitRole, isFocusable, referencedBy, roleOf } from "./roles.js";
import { attributeAtRest } from "./titles.js";

/**
 * @typedef {object} Walk
 * @property {Element} root The element being named.
 * @property {Set<Element>} seen Each element speaks once, which also ends cycles.
 * @property {boolean} referenced Inside an aria-labelledby target, where further references are not followed.
 * @property {boolean} hiddenToo The walk began at a hidden element, so what is hidden counts (step 2A).
 * @property {number} depth
 */

/** @param {string} list */
const setOf = (list) => new Set(list.trim().split(/\s+/));

// WAI-ARIA §5.2.8.5.
const NAMED_BY_CONTENT = setOf(`button cell checkbox columnheader comment gridcell heading link menuitem
  menuitemcheckbox menuitemradio option radio row rowheader switch tab term tooltip treeitem doc-backlink
  doc-biblioref doc-glossref doc-noteref doc-subtitle`);

// Chromium keeps the content of these containers out of an ancestor's name, so a menu item is not named by its submenu.
const KEEPS_ITS_CONTENT = setOf(`alert alertdialog application article banner blockquote combobox complementary
  contentinfo dialog document feed figure form grid group img listbox log main marquee menu menubar meter
  navigation note progressbar radiogroup scrollbar search separator slider spinbutton status table tablist
  tabpanel timer toolbar tree treegrid graphics-document graphics-symbol`);

const RANGES = setOf("meter progressbar scrollbar slider spinbutton");
const CONTROLS = setOf(`button checkbox combobox listbox menuitem menuitemcheckbox menuitemradio radio searchbox
  slider spinbutton switch tab textbox`);
const LABELABLE = setOf("button input meter output progress select textarea");
const NEVER_TEXT = setOf("script style template noscript head title desc metadata datalist rt defs symbol");
const NO_CONTENT = setOf("input textarea select img iframe video audio embed object progress meter");
const TAKES_PLACEHOLDER = setOf("email number password search tel text url textarea");
const CAPTIONED_BY = new Map([["fieldset", "legend"], ["table", "caption"], ["figure", "figcaption"]]);
const DEFAULT_CAPTIONS = new Map([["submit", "Submit"], ["reset", "Reset"]]);

// Markup can nest deeper than the stack allows.
const MAX_DEPTH = 200;
// Reading the style sheets costs about as much as this many pseudo-element look-ups.
const LOOKUPS_BEFORE_INDEX = 400;
const FIELDS_BEFORE_INDEX = 6;

/**
 * Runs of ASCII white space become one space. No-break spaces stay, as in Chromium's tree.
 * @param {Element} element
 * @param {string} role What `roleOf` gave.
 * @returns {string}
 */
export function nameOf(element, role) {
  const walk = { root: element, seen: new Set([element]), referenced: false, hiddenToo: false, depth: 0 };
  let name = givenName(element, walk);
  if (name === null && NAMED_BY_CONTENT.has(role)) name = unlessBlank(contentOf(element, walk));
  name ??= lastResort(element);
  return name.replace(/[ \t\n\f\r]+/g, " ").replace(/^ | $/g, "");
}

/**
 * @param {Element} element
 * @returns {HTMLLabelElement[]}
 */
export function labelsOf(element) {
  if (!LABELABLE.has(element.localName) && !element.localName.includes("-")) return [];
  const root = element.getRootNode();
  if (!(root instanceof Document || root instanceof ShadowRoot)) return [];
  // `element.labels` walks the whole tree for each field, so a pass that meets many indexes the labels once.
  const state = caches();
  if (LABELABLE.has(element.localName) && state.fields++ < FIELDS_BEFORE_INDEX) {
    return [...(/** @type {HTMLInputElement} */ (element).labels ?? [])];
  }
  const { labels } = state;
  let index = labels.get(root);
  if (!index) {
    labels.set(root, (index = new Map()));
    for (const label of root.querySelectorAll("label")) {
      const control = label.control;
      if (control) index.set(control, [...(index.get(control) ?? []), label]);
    }
  }
  return index.get(element) ?? [];
}

function emptyCaches() {
  return {
    pass: currentPass(),
    /** @type {Map<Node, Map<Element, HTMLLabelElement[]>>} */
    labels: new Map(),
    fields: 0,
    lookups: 0,
    /** @type {Set<Element> | null} */
    decorated: null,
  };
}

let cached = emptyCaches();

function caches() {
  const pass = currentPass();
  if (!pass || pass !== cached.pass) cached = emptyCaches();
  return cached;
}

/** @param {string | null | undefined} text */
function unlessBlank(text) {
  return text && /[^ \t\n\f\r]/.test(text) ? text : null;
}

/**
 * Steps 2B to 2E: what the author or the host language calls an element. Null means "look further".
 * @param {Element} element
 * @param {Walk} walk
 * @param {string} [embeddedRole] The role of an element that is part of another's name.
 * @returns {string | null}
 */
function givenName(element, walk, embeddedRole) {
  if (!walk.referenced && element.hasAttribute("aria-labelledby")) {
    const parts = referencedBy(element, "aria-labelledby").map((target) =>
      textOf(target, { ...walk, referenced: true, hiddenToo: isHidden(target) }, true));
    const name = unlessBlank(parts.join(" "));
    if (name) return name;
  }
  const value = embeddedRole && element !== walk.root ? valueOf(element, embeddedRole, walk) : null;
  return value ?? unlessBlank(element.getAttribute("aria-label")) ?? nativeName(element, walk);
}

/**
 * Step 2C: a control inside a label stands for its value.
 * @param {Element} element
 * @param {string} role
 * @param {Walk} walk
 */
function valueOf(element, role, walk) {
  if (element instanceof HTMLInputElement && isSecret(element)) return null;
  const field = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
  if (RANGES.has(role)) {
    const native = field || element instanceof HTMLMeterElement ||
      (element instanceof HTMLProgressElement && element.position >= 0);
    return element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow") ??
      (native ? unlessBlank(String(element.value)) : null);
  }
  if (role !== "textbox" && role !== "searchbox" && role !== "combobox" && role !== "listbox") return null;
  if (field) return unlessBlank(element.value);
  if (element instanceof HTMLSelectElement) {
    return unlessBlank([...element.selectedOptions].map((o) => o.getAttribute("aria-label") || o.label).join(" "));
  }
  if (role === "textbox" || role === "searchbox") return unlessBlank(contentOf(element, walk));
  const chosen = [element, ...referencedBy(element, "aria-owns")].flatMap((list) =>
    [...list.querySelectorAll('[role~="option" i][aria-selected="true" i]')]);
  if (chosen.length) return chosen.map((option) => textOf(option, walk)).join(" ");
  return role === "combobox" && !element.querySelector('[role~="listbox" i]')
    ? unlessBlank(contentOf(element, walk))
    : null;
}

/**
 * A "show password" button turns the field into plain text, which leaves only its autocomplete hint.
 * @param {HTMLInputElement} input
 */
function isSecret(input) {
  return input.type === "password" || /password/i.test(input.getAttribute("autocomplete") ?? "");
}

/**
 * Step 2E, by HTML-AAM §4.1 and SVG-AAM §8.1.
 * @param {Element} element
 * @param {Walk} walk
 * @returns {string | null}
 */
function nativeName(element, walk) {
  const tag = element.localName;
  const labels = labelsOf(element);
  if (labels.length) {
    // In Chromium a hidden label says nothing, and a field with a silent label does not fall back on its placeholder.
    const parts = labels.map((label) => (walk.seen.has(label) || isHidden(label) ? "" : textOf(label, walk, true)));
    const name = unlessBlank(parts.join(" "));
    if (name) return name;
    if (element === walk.root && TAKES_PLACEHOLDER.has(typeOf(element))) return "";
  }
  if (element instanceof HTMLInputElement) return buttonCaption(element);
  if (tag === "img" || tag === "area") {
    return explicitRole(element) === "none" ? "" : element.getAttribute("alt") || null;
  }
  if (tag === "option" || tag === "optgroup") return unlessBlank(element.getAttribute("label"));
  if (element instanceof SVGElement) {
    if (explicitRole(element) === "none") return null;
    for (let child = element.firstElementChild; child; child = child.nextElementSibling) {
      if (child.localName === "title") return unlessBlank(child.textContent);
    }
    const drawn = element instanceof SVGUseElement ? drawnBy(element) : null;
    return unlessBlank(element.getAttribute("xlink:title") ?? drawn?.querySelector("title")?.textContent);
  }
  const captionTag = CAPTIONED_BY.get(tag);
  if (!captionTag || (tag === "figure" && element !== walk.root)) return null;
  const caption = element.querySelector(`:scope > ${captionTag}`);
  return unlessBlank(caption && textOf(caption, walk)) ?? (tag === "table" ? element.getAttribute("summary") : null);
}

/**
 * The symbol of an icon sprite, whose title names each use of it.
 * @param {SVGUseElement} use
 */
function drawnBy(use) {
  const root = use.getRootNode();
  const href = use.href.baseVal;
  return href.startsWith("#") && (root instanceof Document || root instanceof ShadowRoot)
    ? root.getElementById(href.slice(1))
    : null;
}

/** @param {HTMLInputElement} input */
function buttonCaption(input) {
  const type = input.type;
  const value = input.getAttribute("value");
  if (type === "image") {
    return unlessBlank(input.alt) ?? unlessBlank(value) ?? unlessBlank(input.title) ?? "Submit";
  }
  if (type !== "button" && type !== "submit" && type !== "reset") return null;
  return unlessBlank(value ?? DEFAULT_CAPTIONS.get(type));
}

/**
 * Step 2I, then a field's placeholder.
 * @param {Element} element
 */
function lastResort(element) {
  const type = typeOf(element);
  return unlessBlank(attributeAtRest(element, "title")) ??
    (TAKES_PLACEHOLDER.has(type) ? unlessBlank(element.getAttribute("placeholder")) : null) ??
    element.getAttribute("aria-placeholder") ?? (type === "file" ? "Choose File" : "");
}

/** @param {Element} element */
function typeOf(element) {
  return element instanceof HTMLInputElement ? element.type : element.localName;
}

/** @param {Element} element */
function isAriaHidden(element) {
  return element.getAttribute("aria-hidden")?.toLowerCase() === "true";
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
function isHidden(element) {
  if (element.closest('[aria-hidden="true" i]')) return true;
  if (element.checkVisibility({ visibilityProperty: true })) return false;
  // An element with `display: contents` has no box, and may still be drawn.
  const style = styleOf(element);
  const parent = parentOf(element);
  return style.display !== "contents" || style.visibility !== "visible" || !parent || isHidden(parent);
}

/**
 * What an element adds to another's name, with a space on each side unless it flows with its neighbours.
 * @param {Element} element
 * @param {Walk} walk
 * @param {boolean} [pointedAt] It is a label or an aria-labelledby target, not a descendant.
 * @returns {string}
 */
function textOf(element, walk, pointedAt = false) {
  const tag = element.localName;
  if (!pointedAt && (walk.seen.has(element) || NEVER_TEXT.has(tag))) return element === walk.root ? " " : "";
  const style = styleOf(element);
  const display = style.display;
  // A box in the line, such as an inline block, parts its neighbours only when it has something to say.
  const gap = tag === "br" || tag === "wbr" || !(display.startsWith("inline") || display === "ruby") ? " " : "";
  if (!walk.hiddenToo) {
    if (display === "none") return "";
    if (isAriaHidden(element) || element.hasAttribute("inert")) return gap;
    // A descendant may be visible again.
    if (style.visibility !== "visible") return gap + contentOf(element, walk, false) + gap;
  }
  walk.seen.add(element);
  if (tag === "slot") return contentOf(element, walk);
  const role = roleOf(element);
  const given = givenName(element, walk, role);
  if (given !== null) return given ? ` ${given} ` : gap;
  const content = pointedAt || lendsContent(element, role, walk) ? contentOf(element, walk) : "";
  const edge = CONTROLS.has(role) || role === "img" || (content && display.startsWith("inline-")) ? " " : gap;
  if (unlessBlank(content)) return edge + content + edge;
  const hint = pointedAt || walk.referenced || takesHint(element, role) ? lastResort(element) : "";
  return hint ? ` ${hint} ` : edge + content + edge;
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {Walk} walk
 */
function lendsContent(element, role, walk) {
  if (role === "listbox" || role === "combobox") return false;
  if (walk.referenced || !KEEPS_ITS_CONTENT.has(role)) return true;
  // Chromium takes these for plain layout unless the author says otherwise.
  return !element.hasAttribute("role") && (role === "table"
    ? !element.querySelector("th, caption, thead")
    : element.matches("address, details, footer, svg"));
}

/**
 * Chromium reads no title from a descendant that cannot be named, such as a span or a decorative image.
 * @param {Element} element
 * @param {string} role
 */
function takesHint(element, role) {
  return role !== "" || element.localName === "abbr" || isFocusable(element);
}

/**
 * Step 2F.
 * @param {Element} element
 * @param {Walk} walk
 * @param {boolean} [visible] Whether the element's own text counts.
 * @returns {string}
 */
function contentOf(element, walk, visible = true) {
  const tag = element.localName;
  if (NO_CONTENT.has(tag) || walk.depth > MAX_DEPTH) return "";
  if (element instanceof HTMLOptionElement && !element.firstElementChild) return element.text;
  const decorated = visible && mayBeDecorated(element);
  const folded = tag === "details" && !element.hasAttribute("open") && !walk.hiddenToo;
  let text = "";
  walk.depth++;
  for (const child of childrenOf(element)) {
    if (folded && child.nodeName !== "SUMMARY") continue;
    if (child instanceof Element) text += textOf(child, walk);
    else if (visible && child instanceof Text) text += transformed(child.data, styleOf(element));
  }
  if (decorated) text = generated(element, "::before", text) + text + generated(element, "::after", text);
  for (const owned of referencedBy(element, "aria-owns")) text += ` ${textOf(owned, walk)}`;
  walk.depth--;
  return text;
}

/**
 * @param {string} text
 * @param {CSSStyleDeclaration} style
 */
function transformed(text, style) {
  if (!unlessBlank(text)) return text;
  switch (style.textTransform) {
    case "uppercase": return text.toUpperCase();
    case "lowercase": return text.toLowerCase();
    case "capitalize": return text.replace(/(?<![\p{L}\p{N}\p{M}'’_])\p{L}/gu, (letter) => letter.toUpperCase());
    default: return text;
  }
}

const CONTENT_TOKEN = /"((?:[^"\\]|\\[^])*)"|[\w-]+\((?:"(?:[^"\\]|\\[^])*"|[^")])*\)|\/|open-quote|close-quote/g;

/**
 * The text of a pseudo-element, or the alternative after its slash. Computed styles have `attr()` filled in.
 * @param {Element} element
 * @param {"::before" | "::after"} pseudo
 * @param {string} beside The element's own text.
 */
function generated(element, pseudo, beside) {
  const style = getComputedStyle(element, pseudo);
  const content = style.content;
  if (content === "none" || content === "normal" || content === '""') return "";
  if (style.display === "none" || style.visibility !== "visible" || !element.getClientRects().length) return "";
  let text = "";
  let alternative = false;
  for (const [token, string] of content.matchAll(CONTENT_TOKEN)) {
    if (token === "/") [text, alternative] = ["", true];
    else if (token.endsWith("-quote")) text += token === "open-quote" ? "“" : "”";
    else if (string) text += string.replace(/\\(?:([\da-f]{1,6}) ?|([^]))/gi, (_, hex, plain) =>
      plain ?? String.fromCodePoint(parseInt(hex, 16)));
  }
  if (!text) return "";
  const gap = beside && (alternative || style.display !== "inline") ? " " : "";
  if (!alternative) text = transformed(text, style);
  return pseudo === "::before" ? text + gap : gap + text;
}

/**
 * Whether to look for pseudo-elements. On a large page the style sheets say which elements can have one.
 * @param {Element} element
 */
function mayBeDecorated(element) {
  const state = caches();
  if (++state.lookups === LOOKUPS_BEFORE_INDEX) state.decorated = decoratedElements();
  if (!state.decorated || state.decorated.has(element)) return true;
  // A shadow tree's own sheets reach its content, its host and what is slotted into it.
  const parent = element.parentElement;
  return element.getRootNode() !== document || Boolean(shadowOf(element) || (parent && shadowOf(parent)));
}

/** Every element that one of the document's rules gives generated text; null when they cannot all be read. */
function decoratedElements() {
  const selectors = new Set(["q"]);
  /**
   * @param {CSSRuleList} rules
   * @param {boolean} relative The selectors depend on an enclosing rule.
   * @returns {boolean}
   */
  const collect = (rules, relative) => [...rules].every((rule) => {
    if (rule instanceof CSSImportRule) return !rule.styleSheet || collect(rule.styleSheet.cssRules, relative);
    const style = "style" in rule && rule.style instanceof CSSStyleDeclaration ? rule.style : null;
    if (style && !["", '""', "none", "normal"].includes(style.getPropertyValue("content"))) {
      if (relative || !(rule instanceof CSSStyleRule)) return false;
      selectors.add(rule.selectorText.replace(/::(?:before|after)/g, ":is(*)"));
    }
    const inner = /** @type {CSSRuleList | undefined} */ (Reflect.get(rule, "cssRules"));
    return !inner?.length || collect(inner, relative || rule instanceof CSSStyleRule || "start" in rule);
  });
  try {
    const sheets = [...document.styleSheets, ...document.adoptedStyleSheets];
    if (!sheets.every((sheet) => collect(sheet.cssRules, false))) return null;
    // Matching many selectors against every element would cost more than it saves.
    return selectors.size > 100 ? null : new Set(document.querySelectorAll([...selectors].join(",")));
  } catch (error) {
    // A sheet from another origin, or a selector that is invalid without its pseudo-element.
    if (error instanceof DOMException) return null;
    throw error;
  }
}
