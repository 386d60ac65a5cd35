// What a page's own code puts on the clipboard. Reading the clipboard would mix up runs that share one, and would show
// what the person had there. No event tells of `writeText`, so this one part runs in the page's world, until released.

const COPIED = "iris-copied";
const RELEASE = "iris-release-clipboard";

export function release() {
  dispatchEvent(new Event(RELEASE));
}

/** In the page's world. */
export function watch() {
  release();
  const announce = (/** @type {unknown} */ text) => dispatchEvent(new CustomEvent(COPIED, { detail: String(text) }));
  /** @type {Record<string, (given: any) => unknown>} */
  const readers = {
    writeText: announce,
    write: async (items) => announce(await (await items[0].getType("text/plain")).text()),
  };
  const methods = /** @type {any} */ (globalThis.Clipboard?.prototype ?? {});
  const originals = Object.keys(readers).filter((name) => methods[name]).map((name) => [name, methods[name]]);
  for (const [name, original] of originals) {
    methods[name] = new Proxy(original, {
      apply(method, self, given) {
        Promise.resolve(readers[name](given[0])).catch(() => {}); // a picture has no text
        return Reflect.apply(method, self, given);
      },
    });
  }
  const onCopy = (/** @type {ClipboardEvent} */ event) => {
    const text = event.defaultPrevented ? event.clipboardData?.getData("text/plain") : event.eventPhase === Event.CAPTURING_PHASE && String(getSelection());
    if (text) announce(text);
  };
  for (const capture of [true, false]) addEventListener("copy", onCopy, capture);
  addEventListener(RELEASE, () => {
    for (const [name, original] of originals) methods[name] = original;
    for (const capture of [true, false]) removeEventListener("copy", onCopy, capture);
  }, { once: true });
}

/** In Iris's world: hear of each text, until the watch is released or the signal aborts. @type {(hear: (text: string) => void, signal: AbortSignal) => void} */
export function listenForCopies(hear, signal) {
  addEventListener(COPIED, (event) => hear(String(/** @type {CustomEvent} */ (event).detail)), { signal });
}

let listening = new AbortController();
/** @type {string | null} */
let copied = null;

export function beginCopy() {
  listening.abort();
  [listening, copied] = [new AbortController(), null];
  listenForCopies((text) => (copied = text), listening.signal);
  return {};
}

export const copiedText = () => ({ text: copied });

export function endCopy() {
  listening.abort();
  copied = null;
  release();
  return {};
}
