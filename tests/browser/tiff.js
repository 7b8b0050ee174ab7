// TIFFs as instruments write them, which no library in these tests can.

/**
 * @typedef {object} Page
 * @property {number} width
 * @property {number} height
 * @property {Uint16Array} values One for each pixel.
 * @property {Record<number, string | number | Uint16Array | Float64Array>} [tags] A number is of pixels per unit.
 */

/**
 * An uncompressed file of 16-bit grey pages.
 * @param {Page[]} pages
 */
export function tiff(pages) {
  const parts = [Buffer.from([73, 73, 42, 0, 0, 0, 0, 0])];
  let size = 8;
  /** @param {Buffer<ArrayBuffer>} bytes */
  const append = (bytes) => {
    parts.push(bytes);
    size += bytes.length;
    return size - bytes.length;
  };
  let link = parts[0].subarray(4);
  for (const { width, height, values, tags = {} } of pages) {
    const entries = [
      [256, 4, 1, width],
      [257, 4, 1, height],
      [258, 3, 1, 16],
      [262, 3, 1, 1],
      [273, 4, 1, append(Buffer.from(new Uint8Array(values.buffer)))],
      [279, 4, 1, values.byteLength],
    ];
    for (const [tag, value] of Object.entries(tags)) {
      if (typeof value === "object") {
        const type = value instanceof Uint16Array ? 3 : 12;
        entries.push([Number(tag), type, value.length, append(Buffer.from(new Uint8Array(value.buffer)))]);
        continue;
      }
      const isText = typeof value === "string";
      // A value of up to four bytes would have to stand in its entry.
      const bytes = isText
        ? Buffer.from(value.padEnd(value.length + 5, "\0"))
        : Buffer.from(Uint32Array.of(value, 1).buffer);
      entries.push([Number(tag), isText ? 2 : 5, isText ? bytes.length : 1, append(bytes)]);
    }
    const directory = Buffer.alloc(6 + 12 * entries.length);
    directory.writeUInt16LE(entries.length);
    for (const [index, [tag, type, count, value]] of entries.sort(([a], [b]) => a - b).entries()) {
      directory.set(new Uint8Array(Uint32Array.of(tag | (type << 16), count, value).buffer), 2 + 12 * index);
    }
    link.writeUInt32LE(append(directory));
    link = directory.subarray(-4);
  }
  return Buffer.concat(parts);
}
