// The files that the cases work on. Each is made once in a run.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { newFolder, options, sized } from "./options.js";
import { python } from "./python.js";

/** @typedef {{ width: number, height: number, words: string }} Size */

/** @type {(width: number, height: number) => Size} */
export const sizeOf = (width, height) => ({ width, height, words: `${width}x${height}` });

export const SMALL = sized(sizeOf(512, 384), sizeOf(128, 96));
export const PHOTO = sized(sizeOf(2272, 1704), sizeOf(320, 240));
export const SIZES = sized([SMALL, PHOTO], [PHOTO]);

const folder = newFolder();
const source = options.photos ?? "www/examples";

/** @type {(name: string, ...args: unknown[]) => Promise<string>} */
const make = (name, ...args) => python(`pictures.${name}`, source, folder, ...args);

/** @type {(size: Size, form?: string, number?: number) => Promise<string>} */
export const photo = (size, form = "rgb8.jpg", number = 0) => make("photo", number, size.width, size.height, form);

/**
 * @param {number} count
 * @param {Size} size
 */
export async function photos(count, size = PHOTO, form = "rgb8.jpg") {
  const paths = [];
  for (let number = 0; number < count; number++) paths.push(await photo(size, form, number));
  return paths;
}

/**
 * A photo as the JavaScript module takes it.
 * @param {Size} size
 * @param {string} content such as grey8 or rgba16
 */
export async function pixels(size, content, number = 0) {
  const bytes = new Uint8Array(readFileSync(await photo(size, `${content}.raw`, number)));
  return { data: content.endsWith("16") ? new Uint16Array(bytes.buffer) : bytes, ...size };
}

/**
 * A table of photos with their masks, to train on.
 * @param {number} count
 */
export async function scenes(count) {
  const [images, masks] = [await photos(count), await photos(count, PHOTO, "mask8.png")];
  const path = join(folder, `scenes-${count}.csv`);
  writeFileSync(
    path,
    ["image,mask", ...images.map((image, at) => [image, masks[at]].map((own) => basename(own)))].join("\n"),
  );
  return path;
}

export const SAMPLE_SIDE = sized(128, 48);

/** @param {number} count */
export const classFolders = (count) => make("class_folders", count, SAMPLE_SIDE);

/** @type {(side: number, number?: number) => Promise<string[]>} the image and its mask */
export const micrograph = (side, number = 0) => python("pictures.micrograph", source, folder, side, number);

/** @type {(side: number, sigma: number) => Promise<string>} */
export const blobs = (side, sigma) => python("pictures.blobs", folder, side, sigma);

/** @type {(side: number, count: number) => Promise<string>} */
export const powder = (side, count) => python("pictures.powder", folder, side, count);

/** @param {number} rate */
export const video = (rate) => make("video", rate);
