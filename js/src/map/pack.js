// An answer as one string, which crosses to Python far faster than a tree of objects.

// Each process on the way parses the string and writes it again. From this length on, deflating costs less.
const LONG = 100_000;

/**
 * JSON, or its deflated pieces in base64, each after a "~".
 * @param {unknown} value
 */
export function pack(value) {
  let text = JSON.stringify(value ?? null);
  // Half a surrogate pair, from the page or from cutting its text, is not valid Unicode.
  if (/\\ud[89a-f]/.test(text)) text = JSON.stringify(value, (_, part) => (typeof part === "string" ? part.toWellFormed() : part));
  return text.length > LONG && "toBase64" in Uint8Array.prototype ? deflated(text) : text;
}

/** @param {string} text */
async function deflated(text) {
  const stream = new CompressionStream("deflate");
  const [writer, reader] = [stream.writable.getWriter(), stream.readable.getReader()];
  writer.write(new TextEncoder().encode(text));
  writer.close();
  let packed = "";
  for (let piece; !(piece = await reader.read()).done; ) packed += `~${/** @type {any} */ (piece.value).toBase64()}`;
  return packed;
}
