// Hold each WebSocket message until Python has judged it. Chromium cannot pause one, so this runs in the page's own
// world, and only while a policy, a dry run or a contract asks for it.

const LONGEST_SHOWN = 100_000;
const INPUTS = ["pointerdown", "keydown", "input"];

/** @param {string} name Of the binding that reaches Python. The handle that Python answers through is `${name}Handle`. */
export function install(name) {
  const page = /** @type {any} */ (globalThis);
  const [ask, handle] = [page[name], `${name}Handle`];
  if (Object.hasOwn(page, handle) || !page.WebSocket) return;
  delete page[name];
  const { send, close } = WebSocket.prototype;
  /** @type {{id: number, socket: WebSocket, go: () => void, allowed?: boolean}[]} */
  const queue = [];
  let [count, touched, active] = [0, false, true];
  const touch = (/** @type {Event} */ event) => (touched ||= event.isTrusted);
  for (const type of INPUTS) addEventListener(type, touch, true);

  // A socket's messages leave in order, so one that waits for a person keeps back those behind it.
  const drain = () => {
    const waiting = new Set();
    for (const each of [...queue]) {
      if (each.allowed === undefined) waiting.add(each.socket);
      if (waiting.has(each.socket)) continue;
      queue.splice(queue.indexOf(each), 1);
      if (each.allowed) each.go();
    }
  };

  /** @type {(socket: WebSocket, data: any, go: (data: any) => void) => void} */
  function hold(socket, data, go) {
    const binary = data instanceof Blob || data instanceof ArrayBuffer || ArrayBuffer.isView(data);
    const copy = !binary ? String(data) : data instanceof Blob ? data
      : new Uint8Array(ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data));
    const question = { id: ++count, url: socket.url, touched };
    queue.push({ id: question.id, socket, go: () => go(copy) });
    const tell = (/** @type {string} */ text) => ask(JSON.stringify({ ...question, text: text.slice(0, LONGEST_SHOWN) }));
    if (copy instanceof Blob) copy.slice(0, LONGEST_SHOWN).text().then(tell);
    else tell(typeof copy === "string" ? copy : new TextDecoder().decode(copy.subarray(0, LONGEST_SHOWN)));
  }

  /** @type {(this: WebSocket, data: any) => void} */
  function heldSend(data) {
    if (!active || this.readyState !== WebSocket.OPEN) return send.call(this, data);
    hold(this, data, (copy) => send.call(this, copy));
  }

  // A WebSocketStream sends through a stream of its own, which is given out behind one that holds each message.
  const opened = page.WebSocketStream && Object.getOwnPropertyDescriptor(page.WebSocketStream.prototype, "opened");
  const streams = new WeakMap();
  /** @this {WebSocket} */
  function heldOpened() {
    if (!streams.has(this)) streams.set(this, opened.get.call(this).then((/** @type {any} */ ends) => {
      const writer = ends.writable.getWriter();
      const write = (/** @type {any} */ data) => (active ? hold(this, data, (copy) => writer.write(copy)) : writer.write(data));
      return { ...ends, writable: new WritableStream({ write, close: () => writer.close(), abort: (why) => writer.abort(why) }) };
    }));
    return streams.get(this);
  }
  if (opened) Object.defineProperty(page.WebSocketStream.prototype, "opened", { ...opened, get: heldOpened });

  /** @type {(this: WebSocket, code?: number, reason?: string) => void} */
  function heldClose(code, reason) {
    queue.push({ id: 0, socket: this, go: () => close.call(this, code, reason), allowed: true });
    drain();
  }

  Object.assign(WebSocket.prototype, { send: heldSend, close: heldClose });
  const value = {
    answer(/** @type {number} */ id, /** @type {boolean} */ allowed) {
      for (const each of queue) if (each.id === id) each.allowed = allowed;
      drain();
    },
    remove(/** @type {boolean} */ allowed) {
      for (const each of queue) each.allowed ??= allowed;
      drain();
      active = false;
      if (WebSocket.prototype.send === heldSend) Object.assign(WebSocket.prototype, { send, close });
      for (const type of INPUTS) removeEventListener(type, touch, true);
      delete page[handle];
    },
  };
  Object.defineProperty(page, handle, { value, configurable: true });
}
