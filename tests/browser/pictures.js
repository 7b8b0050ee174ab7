// Images and videos that the tests make from the site's own example textures.
import jpeg from "jpeg-js";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PNG } from "pngjs";

export const MATERIALS = ["brick", "grass", "gravel"];
export const LANDSCAPES = ["aitzgorri", "life", "picosdeeuropa", "sunset"].map(
  (name) => `www/examples/landscapes/${name}.jpg`,
);

const sources = Object.fromEntries(
  MATERIALS.map((name) => [name, jpeg.decode(readFileSync(`www/examples/materials/${name}.jpg`)).data]),
);

/** The grey of a material at a place. "checks" is like none of them. */
export const greyOf = (material, x, y) =>
  material === "checks" ? 40 + 170 * (((x >> 2) + (y >> 2)) & 1) : sources[material][4 * ((y & 511) * 512 + (x & 511))];

export function png(width, height, pixel) {
  const image = new PNG({ width, height });
  for (let at = 0; at < width * height; at++) {
    const value = pixel(at % width, Math.floor(at / width));
    image.data.set([...(Array.isArray(value) ? value : [value, value, value]), 255], 4 * at);
  }
  return PNG.sync.write(image, { colorType: 2 });
}

/** Samples with different numbers do not overlap. */
export const sample = (material, number) =>
  png(96, 96, (x, y) => greyOf(material, x + 100 * (number % 5), y + 100 * Math.floor(number / 5)));

/** Which material a scene has at a column: bands that move with the scene's number. Odd scenes have no gravel. */
export const bandOf = (number, x) => (Math.floor(x / 86) + number) % (number % 2 ? 2 : 3);
export const scene = (number) =>
  png(256, 160, (x, y) => greyOf(MATERIALS[bandOf(number, x)], x + 31 * number, y + 67 * number));
export const sceneMask = (number) => png(256, 160, (x) => 2 * bandOf(number, x) + 2);

export const upload = (name, buffer) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(buffer) });

export function writeTree(root, files) {
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), bytes);
  }
  return root;
}

/** A class's subfolder for each material, with `count` samples in it. */
export const classFolders = (count) =>
  Object.fromEntries(
    MATERIALS.flatMap((name) => Array.from({ length: count }, (_, n) => [`${name}/${n}.png`, sample(name, n)])),
  );

/** A video in limited range that pans over each material in turn, with a corner whose grey says which it is. */
export function writeVideo(path, materials, framesEach) {
  const [width, height] = [320, 240];
  const frames = materials.flatMap((material, index) =>
    Array.from({ length: framesEach }, (_, frame) => {
      const planes = Buffer.alloc(1.5 * width * height, 128);
      for (let at = 0; at < width * height; at++) {
        const [x, y] = [at % width, Math.floor(at / width)];
        const grey = x < 8 && y < 8 ? 60 * index : greyOf(material, x + 3 * frame, y + 4 * frame);
        planes[at] = 16 + Math.round((219 * grey) / 255);
      }
      return Buffer.concat([Buffer.from("FRAME\n"), planes]);
    }),
  );
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    path,
    Buffer.concat([Buffer.from(`YUV4MPEG2 W${width} H${height} F15:1 Ip A1:1 C420jpeg\n`), ...frames]),
  );
  return path;
}

/** The ids in a mask that Textonic wrote, through the colours of its palette. */
export function readMask(bytes) {
  const { data, width, height, palette } = PNG.sync.read(Buffer.from(bytes));
  const ids = new Map(palette.map((colour, id) => [Buffer.from(colour).readUInt32LE(), id]));
  const mask = Uint8Array.from({ length: width * height }, (_, at) =>
    data[4 * at + 3] ? ids.get(data.readUInt32LE(4 * at)) : 255,
  );
  return { mask, width, height };
}

export const shareEqual = (a, b) =>
  a.length === b.length ? a.filter((value, at) => value === b[at]).length / a.length : 0;

export function seededRandom(seed) {
  return (bound) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * bound);
  };
}

export const dozen = () =>
  Array.from({ length: 12 }, (_, n) => upload(`${String(n).padStart(2, "0")}.png`, sample("grass", n)));
