// For a client's own browser. A model has to type these out, so they are short and import nothing, and they keep to
// what the Claude Code hook can prove to only read. They see less than extract.js: no listeners or closed roots.

/** A hash of the address, the text, and every control's place and state. */
export function digest() {
  let text = `${location.href}${document.documentElement.innerText}`;
  for (const node of document.querySelectorAll("a,button,input,select,textarea,[role]")) {
    const e = /** @type {any} */ (node);
    const b = e.getBoundingClientRect();
    text += [b.x, b.y, b.width, b.height, e.ariaLabel, e.checked, e.disabled, e.type === "password" || e.value].join();
  }
  let hash = 0;
  for (const c of text) hash = (hash * 31 + c.charCodeAt(0)) % 2147483647;
  return `iris-${hash}`;
}

/** Visible text as strings, elements as objects, and 0 where a line ends, in reading order. */
export function outline() {
  /** @type {any[]} */
  const out = [];
  const words = (/** @type {any} */ t) => String(t ?? "").replace(/\s+/g, " ").trim().slice(0, 300);
  const path = (/** @type {any} */ e) => {
    let steps = "";
    for (let at = e; at; at = at.parentElement) {
      const id = `#${CSS.escape(at.id)}`;
      if (at.id && at.getRootNode().querySelectorAll(id).length === 1) return id + steps;
      if (at.localName === "body") return `body${steps}`;
      steps = `>${at.localName}:nth-child(${[...at.parentNode.children].indexOf(at) + 1})${steps}`;
    }
    return steps.slice(1);
  };
  const isControl = (/** @type {any} */ e) =>
    e.matches("a[href],button,input,select,textarea,summary,[contenteditable],[onclick]") ||
    /^(button|link|checkbox|radio|switch|tab|menuitem|option|textbox|combobox)/.test(e.role);
  const visit = (/** @type {any} */ e, /** @type {string} */ within, /** @type {string} */ up) => {
    if (e.nodeType === 3 && words(e.nodeValue)) out.push(words(e.nodeValue));
    if (e.nodeType !== 1) return;
    const style = getComputedStyle(e);
    if (!e.checkVisibility({ visibilityProperty: true }) && style.display !== "contents") return;
    const control = isControl(e);
    const holder = control && [...e.querySelectorAll("*")].some((inner) => isControl(inner));
    const nested = control && (holder || up) ? `${up}/${out.length}` : up;
    const message = e.matches("h1,h2,h3,h4,[role=alert],[role=status],.error,.errorlist,.errornote,.success");
    const block = !/^(inline|table-cell|contents)/.test(style.display);
    if (block) out.push(0);
    if (control || message) {
      const b = e.getBoundingClientRect();
      const field = e.matches("input,select,textarea");
      const by = words(e.getAttribute("aria-labelledby")).split(" ").map((id) => e.getRootNode().getElementById(id));
      const labels = [...(e.labels ?? [])].map((l) => l.innerText.replace(l.contains(e) ? e.innerText : "", ""));
      const pressed = e.matches("[type=submit],[type=button],[type=reset]") && e.value;
      const secret = e.type === "password" || /password|one-time|cc-/.test(e.autocomplete);
      const ticks = /checkbox|radio/.test(e.type);
      const submit = field && [...(e.form?.elements ?? [])].find((c) => c.type === "submit");
      out.push({
        tag: e.localName,
        role: e.role || undefined,
        type: e.getAttribute("type") || (e.multiple && "multiple") || (e.isContentEditable && "editor") || undefined,
        name: words(by.map((l) => l?.textContent).join(" ")) || words(e.ariaLabel || labels.join(" ") ||
          (field ? pressed : e.innerText) || e.querySelector("[alt]")?.alt || e.alt || e.title || e.placeholder),
        box: [b.x, b.y, b.width, b.height].map((n) => Math.round(n)),
        css: within + path(e),
        field: e.getAttribute("name") || undefined,
        hint: e.placeholder || undefined,
        value: (field && !pressed && !ticks && e.value && (secret ? "••••" : words(e.selectedOptions?.[0]?.label ?? e.value))) || undefined,
        options: e.options && [...e.options].slice(0, 50).map((o) => o.label),
        checked: ticks ? e.checked : e.ariaChecked ? e.ariaChecked === "true" : undefined,
        disabled: e.matches(":disabled,[aria-disabled=true]") || undefined,
        row: (control && words(e.closest("tr,li,[role=row],dialog,[role=dialog]")?.innerText).slice(0, 80)) || undefined,
        nested: (control && nested) || undefined,
        submit: submit ? [words(submit.ariaLabel || submit.innerText || submit.value), words(submit.innerText)] : undefined,
        passive: !control || undefined,
      });
    }
    if (holder || !control) {
      for (const child of e.childNodes) visit(child, within, nested);
      for (const child of e.shadowRoot?.childNodes ?? []) visit(child, `${within}${path(e)} >>> `, nested);
      if (e.contentDocument?.body) visit(e.contentDocument.body, `${within}${path(e)} >>> `, "");
    }
    if (block) out.push(0);
  };
  visit(document.documentElement, "", "");
  return out.filter((part, at) => part !== 0 || out.at(at - 1) !== 0);
}
