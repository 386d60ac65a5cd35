// Cut and shrink a screenshot, here because the browser has the decoder.

/**
 * A band of a PNG, no wider than `side` and no larger than `bytes`.
 * @param {{png: string, top: number, height: number, side: number, bytes: number}} request
 */
export async function band({ png, top, height, side, bytes }) {
  const picture = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (char) => char.charCodeAt(0))]));
  for (let scale = Math.min(1, side / picture.width); ; scale *= 0.7) {
    const canvas = new OffscreenCanvas(Math.ceil(picture.width * scale), Math.ceil(height * scale));
    canvas.getContext("2d")?.drawImage(picture, 0, top, picture.width, height, 0, 0, canvas.width, canvas.height);
    const data = new Uint8Array(await (await canvas.convertToBlob()).arrayBuffer());
    if (data.length <= bytes) return btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
  }
}
