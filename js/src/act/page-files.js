// Files that pass through the page's own scripts. Unlike the rest, this runs in the page's world, for one step:
// each function puts a stand-in in place of something built in, and the `stop` that it gives takes that out again.

/**
 * @param {any} owner
 * @param {string} name
 * @param {(original: Function, self: any, given: any[]) => unknown} apply
 */
function wrap(owner, name, apply) {
  const was = Object.getOwnPropertyDescriptor(owner, name);
  const part = was?.get ? "get" : "value";
  if (!was?.configurable || typeof was[part] !== "function") return () => {};
  Object.defineProperty(owner, name, { ...was, [part]: new Proxy(was[part], { apply }) });
  return () => void Object.defineProperty(owner, name, was);
}

/** @param {File} file */
function handleOf(file) {
  const granted = async () => "granted";
  const own = { kind: "file", name: file.name, getFile: async () => file, queryPermission: granted, requestPermission: granted,
    isSameEntry: async (/** @type {unknown} */ other) => other === own };
  return Object.setPrototypeOf(own, FileSystemFileHandle.prototype);
}

/** DevTools can give files only to a file field, so `showOpenFilePicker` opens one. */
export function picker() {
  return { stop: wrap(window, "showOpenFilePicker", (_original, _self, [options]) => new Promise((resolve, reject) => {
    const field = Object.assign(document.createElement("input"), { type: "file", hidden: true, multiple: !!options?.multiple });
    field.onchange = () => resolve([...field.files ?? []].map(handleOf));
    field.oncancel = () => reject(new DOMException("The user aborted a request.", "AbortError"));
    for (const type of ["change", "cancel"]) field.addEventListener(type, () => field.remove());
    field.onclick = (event) => event.stopPropagation();
    document.documentElement.append(field);
    field.click();
  })) };
}

/** @param {() => unknown} test */
async function soon(test) {
  for (let waited = 0; !test() && waited < 1000; waited += 10) await new Promise((resolve) => setTimeout(resolve, 10));
}

/** Whether the page welcomes files dragged over a point, and whether it then takes them from the drop. */
export function drop() {
  const listening = new AbortController();
  const { signal } = listening;
  /** @type {Element | undefined} */
  let first;
  /** @type {DragEvent | undefined} */
  let over;
  /** @type {DragEvent | undefined} */
  let dropped;
  let [nearby, taken, moved] = [true, false, false];
  const seen = (/** @type {Event} */ event) => /** @type {Element} */ (event.composedPath()[0]);
  addEventListener("dragenter", (event) => void (first ??= seen(event)), { capture: true, signal });
  addEventListener("dragover", (event) => {
    [over, nearby] = [event, true];
    const path = event.composedPath();
    path[path.indexOf(document.body) - 1]?.addEventListener("dragover", () => (nearby = event.defaultPrevented), { once: true, signal });
  }, { capture: true, signal });
  addEventListener("drop", (event) => {
    dropped = event;
    const box = first?.getBoundingClientRect();
    const { clientX: x, clientY: y } = event;
    moved = !!box?.width && (x < box.left || x > box.right || y < box.top || y > box.bottom) && !seen(event).contains(first ?? null);
    if (moved) event.stopImmediatePropagation();
    // Or else the browser would open the file in the page's place.
    if (moved) event.preventDefault();
    else addEventListener("drop", () => event.preventDefault(), { signal });
  }, { capture: true, signal });
  const undo = ["files", "items"].map((name) => wrap(DataTransfer.prototype, name, (original, self) => {
    taken ||= dropped !== undefined;
    return original.call(self);
  }));
  return {
    welcome: async () => {
      await soon(() => over);
      return over?.defaultPrevented ? (nearby ? "here" : "anywhere") : "";
    },
    outcome: async () => {
      await soon(() => dropped);
      return moved ? "moved" : taken ? "taken" : dropped ? "ignored" : "refused";
    },
    stop: () => [() => listening.abort(), ...undo].forEach((each) => each()),
  };
}

/** Turn the first PDF that the page shows from a `blob:` or `data:` address into a download. */
export function pdfs() {
  /** @type {Map<string, Blob>} Pages revoke an address as soon as they have opened it. */
  const blobs = new Map();
  /** @type {Window[]} */
  const windows = [];
  const tried = new Set();
  let saved = false;
  const create = URL.createObjectURL;
  const isPdf = (/** @type {string} */ url) =>
    /^data:application\/pdf/.test(url) || (url.startsWith("blob:") && (blobs.get(url.split("#")[0])?.type ?? "pdf").includes("pdf"));

  async function save(/** @type {string} */ url) {
    if (tried.has(url)) return false;
    tried.add(url);
    const blob = blobs.get(url.split("#")[0]) ?? await fetch(url).then((answer) => answer.blob(), () => null);
    if (!blob || !(await blob.slice(0, 1024).text()).includes("%PDF-") || saved) return false;
    saved = true;
    const link = Object.assign(document.createElement("a"), { href: create(blob), download: blob instanceof File ? blob.name : "document.pdf" });
    link.click();
    URL.revokeObjectURL(link.href);
    return true;
  }

  /** @returns {string[]} */
  function shownIn(/** @type {Document | ShadowRoot} */ root) {
    return [...root.querySelectorAll("*")].flatMap((element) => {
      if (element.shadowRoot) return shownIn(element.shadowRoot);
      const source = (element.matches("iframe,embed,object") && (element.getAttribute("src") ?? element.getAttribute("data"))) || "";
      // A viewer such as PDF.js is given the address in its own.
      return source ? [[...blobs.keys()].find((url) => source.includes(encodeURIComponent(url)) || source.includes(url)) ?? source] : [];
    });
  }

  function look() {
    const opened = windows.flatMap((each) => {
      try {
        return shownIn(each.document);
      } catch {
        return []; // It has gone to another site.
      }
    });
    for (const url of [...shownIn(document), ...opened]) if (/^(blob:|data:application\/pdf)/.test(url)) save(url);
  }

  function onNavigate(/** @type {any} */ event) {
    if (event.downloadRequest !== null || !isPdf(event.destination.url)) return;
    event.preventDefault();
    save(event.destination.url);
  }

  for (const url of shownIn(document)) tried.add(url);
  const { navigation } = /** @type {any} */ (window);
  navigation?.addEventListener("navigate", onNavigate);
  const timer = setInterval(look, 100);
  const undo = [
    wrap(URL, "createObjectURL", (original, self, given) => {
      const url = original.apply(self, given);
      if (given[0] instanceof Blob) blobs.set(url, given[0]);
      return url;
    }),
    wrap(window, "open", (original, self, given) => {
      const opened = original.apply(self, given);
      if (opened) windows.push(opened);
      return opened;
    }),
    () => clearInterval(timer),
    () => navigation?.removeEventListener("navigate", onNavigate),
  ];
  return { save, stop: () => undo.forEach((each) => each()) };
}
